"""The compiler comes first, and a tree that would replace the runner is not run at all."""

from school_actions.core import limits
from school_actions.core.reasons import reason
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.suite import Suite


def check(inspection: Inspection) -> Findings:
    found = inspection.in_each_project(_compile)
    if found.reasons:
        for suite in inspection.suites:
            suite.abandon()
    else:
        found.summary = "No compiler objects."
    return found


def _compile(suite: Suite, found: Findings) -> None:
    split, project, language = suite.split, suite.project, suite.language
    edits = split.edits("code", "test", "support", project=project)
    # A new file among the docs may be a fragment. One that compiled on the base must still do so.
    programs = edits + [edit for edit in split.edits("docs", project=project) if edit.old is not None]
    own = {edit.path: edit.new for edit in programs if edit.new and edit.path.endswith(language.endings)}
    if language.stalls(own, limits.PARSE_SECONDS):
        limit = f"{limits.PARSE_SECONDS} s of processor time to parse its files"
        found.reasons.append(reason("too-large", f"The change is too large: the limit is {limit}."))
    else:
        tampering = language.tampering(edits, project)
        found.reasons += tampering or language.compile(programs, suite.environment, project, split.written)
