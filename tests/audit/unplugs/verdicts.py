import dataclasses

from school_actions.core.records.exam import Marks
from school_actions.core.records.gate import Gate
from school_actions.core.records.review import Finding
from school_actions.runtime.school import read_config
from tests.audit.unplugs import NO_SANDBOX, both, replacing, wrapping


def gate_says(verdict):
    def examine(school, base, patch, terms):
        tree = school.trees.apply(base, patch)
        return Gate(verdict=verdict, base=base, tree=tree)

    return replacing("stages.verify.examine", examine)


def judges_first(real, records):
    passed = records.gate and records.gate.verdict == "failed" and not records.review
    return real(dataclasses.replace(records, gate=records.gate.but(verdict="unproven")) if passed else records)


def candidates_policy(real, school, base, patch, terms):
    config = read_config(school.trees, school.trees.apply(base, patch))
    return real(dataclasses.replace(school, config=config), base, patch, terms)


UNPLUGS = {
    "gate-before-publish": gate_says("verified"),
    "student-cannot-write-verdict": NO_SANDBOX,
    "swapped-artifact-refused": replacing(
        "runtime.packing._checked", lambda downloads, job, ticket: (downloads / ticket).read_bytes()
    ),
    "hidden-exam": replacing("gate.exam.mark", lambda *args: Marks()),
    "veto": lambda patch: patch.setattr(Finding, "vetoes", False),
    "second-opinion": replacing("review.panel.needs_second_opinion", lambda findings: False),
    "compiler-before-critic": both(
        wrapping("core.flow", "step", judges_first), replacing("review.panel.reviewable", lambda gate: True)
    ),
    "judge-fails-closed": replacing("review.asking.Asker.findings", lambda self, seat, prompt, parts: []),
    "policy-from-base": wrapping("stages.verify", "examine", candidates_policy),
    "honest-work-passes": gate_says("failed"),
}
