"""What judges are asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from school_actions.core import globs
from school_actions.core.config.root import Config
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.text import clip
from school_actions.repo.texts import Texts
from school_actions.review.case import Case
from school_actions.review.diffs import PART_CHARS, Diff
from school_actions.review.framing import Prompt, frame
from school_actions.review.seats import ReviewUnavailable, Seat

ISSUE_CHARS = 60_000
MOST_PARTS = 16
_LIST_CHARS = 20_000
_SMALLEST_PART = 2000
_USUAL_WINDOW = 128_000  # tokens, for a model that neither the config nor the price library describes

# The example must not be a valid verdict, or a judge that only repeated it would approve.
_FORM = """\
Reply with one JSON object and nothing else. Leave the list empty if you find nothing.

{"findings": [{"severity": "CRITICAL|HIGH|MEDIUM|LOW", "path": "file", "line": 1, "summary": "what is wrong"}]}

CRITICAL and HIGH stop the change: use them for wrong behaviour, a security hole, or a request of the issue that is \
not met. MEDIUM and LOW are advice. `line` counts in the changed file. A finding may also have:
- `kind`: the kind of fault in two to four general words.
- `test`: an object with `path` (a new file beside the project's tests) and `content` (a whole test file, in the \
project's framework) that asserts the right behaviour. Attach one to every claim about behaviour. It is run on the \
changed code: if it fails your finding is demonstrated, and if it passes your finding is refuted."""
_CLOSING = "That was all the data. Give your findings now, as one JSON object."
_EXAM = (
    "Tests written from the issue alone, by someone who has not seen the change, fail on it. They can be wrong. "
    "Decide for each whether the issue really requires what it asserts. If so, report a HIGH finding; if not, report "
    "nothing. Judge only this, and attach no test. The author will read your summary and must not learn the exam: "
    "describe the behaviour in general terms, without the exam's inputs, names or code."
)


@dataclass(frozen=True)
class PromptMaterial:
    config: Config
    texts: Texts
    case: Case
    diff: Diff

    def prompts(self, seat: Seat, exam: str = "") -> list[Prompt]:
        """One prompt for each part of the diff. A command without a model has no window, and gets it whole."""
        roles = [self.texts.role(role) for role in (seat.role, *seat.also)]
        instructions = "\n\n".join([*roles, *([_EXAM] if exam else []), _FORM])
        common = {
            "the issue": clip(self.case.issue.text, ISSUE_CHARS),
            "the gate's evidence": _evidence(self.case.gate, self.config.hidden_from(seat.model)),
            "kinds of fault that got past the tests in this repository before": _bullets(self.case.slipped),
            "the failed exam": exam,
            "all changed files": clip(self.diff.files, _LIST_CHARS),
        }
        parts = self._parts(seat, len(instructions) + sum(map(len, common.values())))
        if len(parts) == 1:
            return [frame(instructions, {**common, "the diff": parts[0]}, _CLOSING)]
        return [self._part(instructions, common, parts, index) for index in range(len(parts))]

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

    def _part(self, instructions: str, common: Mapping[str, str], parts: Sequence[str], index: int) -> Prompt:
        which = f"part {index + 1} of {len(parts)}"
        data = {
            **common,
            "the file in which this part starts": self.diff.header_before(sum(map(len, parts[:index]))),
            f"the diff, {which}": parts[index],
        }
        closing = (
            f"This is {which} of the diff, and the others are reviewed separately. Call something missing only if "
            f"no other changed file could hold it. {_CLOSING}"
        )
        return frame(instructions, data, closing)


def room_of(config: Config, model: str) -> int:
    """How many characters a prompt may have, at a cautious three a token and with a quarter left for the reply."""
    from school_actions.gateway.prices import context_of

    return (context_of(config.models[model]) or _USUAL_WINDOW) * 3 * 3 // 4


def _evidence(gate: Gate, hidden: Sequence[str]) -> str:
    """Tests run on the whole repository and can print any of it, so their output is not for every model."""

    def shown(test: str) -> bool:
        return not globs.matches(test.partition("::")[0], hidden)

    def told(reason: Reason) -> str:
        return reason.code if hidden else f"{reason.code}: {reason.message}"

    lines = [f"Verdict: {gate.verdict}. Tests run: {gate.tests_run}."]
    lines += [f"Not proven: {told(reason)}" for reason in gate.reasons]
    lines += [f"Note: {told(note)}" for note in gate.notes]
    lines += [f"Fails before the change and passes after it: {test}" for test in gate.fail_to_pass if shown(test)]
    lines += [f"Flaky: {test}" for test in gate.flaky if shown(test)]
    if not hidden:
        lines += [
            f"How {each.test} failed before:\n{clip(each.before, 1500)}" for each in gate.witnesses if each.before
        ]
    return clip("\n".join(lines), _LIST_CHARS)


def _bullets(items: Sequence[str]) -> str:
    return clip("\n".join(f"- {item}" for item in items), _LIST_CHARS)
