"""What judges are asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from school_actions.core import exams
from school_actions.core.config.root import Config
from school_actions.core.prose import evidence
from school_actions.core.records.exam import Mark
from school_actions.core.records.gate import Gate
from school_actions.core.text import clip
from school_actions.repo.disclosure import screened_gate
from school_actions.repo.texts import Texts
from school_actions.repo.trees import Trees
from school_actions.review.case import Case
from school_actions.review.diffs import PART_CHARS, Diff
from school_actions.review.framing import Prompt, frame
from school_actions.review.seats import ReviewUnavailable, Seat

ISSUE_CHARS = 60_000
MOST_PARTS = 16
_LIST_CHARS = 20_000
_FAILURES = 30  # put to the CTO; any beyond them stand
_SMALLEST_PART = 2000
_USUAL_WINDOW = 128_000  # tokens, for a model that neither the config nor the price library describes

# The example must not be a valid verdict, or a judge that only repeated it would approve.
_FORM = """\
Reply with one JSON object and nothing else. Leave the list empty if you find nothing.

{"findings": [{"severity": "CRITICAL|HIGH|MEDIUM|LOW", "path": "file", "line": 1, "summary": "what is wrong"}]}

CRITICAL and HIGH stop the change: use them for wrong behaviour in ordinary use, a security hole, lost data, or a \
request of the issue that is not met. MEDIUM and LOW are advice, such as a corner for which a maintainer would not \
hold a fix back. `line` counts in the changed file. A finding may also have:
- `kind`: the kind of fault in two to four general words.
- `test`: an object with `path` (a new file beside the project's tests) and `content` (a whole test file, in the \
project's framework) that asserts the right behaviour. Attach one to every claim about behaviour. It is run on the \
changed code: if it fails your finding is demonstrated, and if it passes your finding is refuted."""
SHELL = """\
You have a shell in a throwaway copy of {copy}, with the project's tools and no network. To use it, reply with only

{{"run": "a shell command"}}

and you will get its output. You have at most {turns} such turns, so do several things in each."""
_LOOK = (
    "Use it to read the callers and the docs of what changed, and to try the inputs that you doubt. "
    "Start with the notes in the gate's evidence, which are facts about the change and no verdicts."
)
_CLOSING = "That was all the data. Your answer is one JSON object."
_RULING = """\
For now, judge only the failed exam. Its tests were written from the issue alone, by someone who has not seen the \
change, and they can be wrong. A failure stands unless you strike the test. Strike one if it demands what neither \
the issue, the docs nor the behaviour before the change demands, if it contradicts the issue, or if it is broken in \
itself. Strike one, too, for which a maintainer would not hold this fix back, knowing of it: the change mends the \
cause of what was reported, and the test is about a neighbouring fault that was there before, or about a rare corner \
where nothing is lost or exposed. The maintainer reads your reason, so say in it what still goes wrong. Never strike \
the reported fault itself with other ordinary inputs, nor a regression that ordinary use would meet. Add to your object

"struck": [{"test": "its id", "why": "the reason, for a maintainer"}]

For each failure that stands, give a HIGH finding that says what kind of behaviour is wrong, and attach no test. \
The author will read it and must not learn the exam: use general terms, without its inputs, names or code."""
JUDGE_TURNS = 6


@dataclass(frozen=True)
class PromptMaterial:
    config: Config
    trees: Trees
    texts: Texts
    case: Case
    diff: Diff

    def prompts(self, seat: Seat, failures: Sequence[Mark] = ()) -> list[Prompt]:
        """Return a prompt for each part of the diff. A command without a model has no window, and gets it whole.

        The role comes last, so that all judges share what stands before it. With `failures`, it asks for a ruling.
        """
        assert self.case.gate
        # Tests run on the whole repository and can print any of it, so their output is not for every model.
        gate = screened_gate(self.trees, self.case.gate, self.config.hidden_from(seat.model))
        shell = [] if seat.command else [SHELL.format(copy="the changed project", turns=JUDGE_TURNS), _LOOK]
        instructions = "\n\n".join(["You review a change to a project. Your role follows the data.", _FORM, *shell])
        roles = [self.texts.role(role) for role in (seat.role, *seat.also)]
        closing = "\n\n".join([*roles, *([_RULING] if failures else []), _CLOSING])
        more = {"the failed exam": _failed_exam(self.case, failures)}
        common = {
            "the issue": clip(self.case.issue.text, ISSUE_CHARS),
            "the project's conventions": self.case.conventions,
            "the gate's evidence": _evidence(gate),
            "kinds of fault that got past the tests in this repository before": _bullets(self.case.slipped),
            "all changed files": clip(self.diff.files, _LIST_CHARS),
        }
        parts = self._parts(seat, sum(map(len, [instructions, closing, *common.values(), *more.values()])))
        if len(parts) == 1:
            return [frame(instructions, {**common, "the diff": parts[0]}, closing, more)]
        prompts = []
        for index, part in enumerate(parts):
            which = f"part {index + 1} of {len(parts)}"
            header = self.diff.header_before(sum(map(len, parts[:index])))
            data = {**common, "the file in which this part starts": header, f"the diff, {which}": part}
            alone = (
                f"This is {which} of the diff, and the others are reviewed separately. Call something missing only "
                "if no other changed file could hold it."
            )
            prompts.append(frame(instructions, data, f"{alone}\n\n{closing}", more))
        return prompts

    def _parts(self, seat: Seat, taken: int) -> list[str]:
        if seat.model is None:
            return [self.diff.text]
        size = min(PART_CHARS, room_of(self.config, seat.model) - taken)
        if size >= min(len(self.diff.text), _SMALLEST_PART) and len(parts := self.diff.parts(size)) <= MOST_PARTS:
            return parts
        raise ReviewUnavailable(
            f"The change is too large for the window of {seat.model}, even in {MOST_PARTS} parts. No judge has read "
            f"all of it. Give `judges.{seat.role}` a model with a larger window, or review it by hand."
        )


def room_of(config: Config, model: str) -> int:
    """How many characters a prompt may have, at a cautious three a token and with a quarter left for the reply."""
    from school_actions.gateway.prices import context_of

    return (context_of(config.models[model]) or _USUAL_WINDOW) * 3 * 3 // 4


def _evidence(gate: Gate) -> str:
    lines = [f"Verdict: {gate.verdict}. Tests run: {gate.tests_run}."]
    lines += [f"Note: {note.code}: {note.message}" for note in gate.notes]
    lines += [f"Not proven: {reason.code}: {reason.message}" for reason in gate.reasons]
    lines += [f"{item.title}: {evidence.status(item)}" for item in gate.evidence]
    lines += [f"Fails before the change and passes after it: {test}" for test in gate.fail_to_pass]
    lines += [f"Flaky: {test}" for test in gate.flaky]
    lines += [f"How {each.test} failed before:\n{clip(each.before, 1500)}" for each in gate.witnesses if each.before]
    return clip("\n".join(lines), _LIST_CHARS)


def _failed_exam(case: Case, failures: Sequence[Mark]) -> str:
    if not (case.exam and failures):
        return ""
    parts = []
    for mark in failures[:_FAILURES]:
        bases = [each.basis for each in case.exam.purposes if each.basis and exams.is_named(mark.test, each.test)]
        claim = f" The examiner says that this demands it: {bases[0]}." if bases else ""
        before = "passed" if mark.passed_before else "failed"
        parts.append(f"{mark.test} {before} before the change, and fails with it.{claim}\n{clip(mark.after, 1000)}")
    paths = {mark.path for mark in failures}
    parts += [f"{file.path}\n\n{clip(file.content, _LIST_CHARS)}" for file in case.exam.files if file.path in paths]
    return clip("\n\n".join(parts), ISSUE_CHARS)


def _bullets(items: Sequence[str]) -> str:
    return clip("\n".join(f"- {item}" for item in items), _LIST_CHARS)
