"""Reading what a judge said. Wrapping is tolerated; anything doubtful is unreadable, and never approval."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.core.records.exam import Exam, ExamFile, Purpose
from school_actions.core.records.review import Finding, Severity, Strike, WrittenTest
from school_actions.core.text import one_line
from school_actions.review.framing import Prompt

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
FINDINGS_KEPT = 50  # of one reply, the gravest first
TEST_CHARS = 64 * limits.KIB
_NAMES_KEPT = 100
_FALSE_STARTS = 200  # each costs a pass over the reply
_VERDICTS = 50  # each can cost a pass over the prompt
_OBJECT = re.compile(r'\{\s*"')
_VERDICT_KEY = re.compile(r"""["'](?:findings|severity)["']\s*:|\{\s*findings\s*:""", re.IGNORECASE)
_TESTS_KEY = re.compile(r'"(?:tests|run)"\s*:', re.IGNORECASE)
_THOUGHTS = re.compile(r"\A\s*<(think(?:ing)?)>.*?(?:</\1>|\Z)", re.DOTALL)
_FENCED = re.compile(r"\A\s*(`{3,})[^\n`]*\n(.*)\n\1\s*\Z", re.DOTALL)
_REFUSING = re.compile(r"reject|veto|fail|block|error|request.changes|changes.requested", re.IGNORECASE)


class UnreadableReply(SchoolError):
    """The message completes "its reply ..."."""


def read_findings(reply: str, prompt: Prompt, judge: str) -> list[Finding]:
    """All findings of all verdicts in the reply, so that an empty one cannot hide a veto."""
    text = _own_words(reply, prompt)
    verdicts, rest, position = [], [], 0
    candidates = [(start, end, found) for start, end, found in _objects(text) if "findings" in found]
    if len(candidates) > _VERDICTS:
        raise UnreadableReply(f"holds more than {_VERDICTS} verdicts")
    for start, end, found in candidates:
        if not _is_quotation(text, start, end, prompt):
            verdicts.append(found)
            rest.append(text[position:start])
            position = end
    if not verdicts:
        raise UnreadableReply(
            "holds no JSON object with `findings`" if text.strip() else "is empty, or only the prompt"
        )
    if not all(isinstance(verdict["findings"], list) for verdict in verdicts):
        raise UnreadableReply("has a `findings` that is not a list")
    every = [_finding(item, judge) for verdict in verdicts for item in verdict["findings"]]
    if not any(finding.vetoes for finding in every):
        if _VERDICT_KEY.search("".join([*rest, text[position:]])):
            raise UnreadableReply("holds a second verdict that cannot be read")
        if any(_signals_trouble(verdict, bool(every)) for verdict in verdicts):
            raise UnreadableReply("reports an error or a rejection without a finding for it")
    return gravest_first(dict.fromkeys(every))[:FINDINGS_KEPT]


def read_strikes(reply: str, prompt: Prompt) -> list[Strike]:
    """Return the strikes of the reply's verdicts. One that it only quotes from the prompt is none."""
    text, found = _own_words(reply, prompt), []
    for start, end, verdict in _objects(text):
        if "findings" in verdict and not _is_quotation(text, start, end, prompt):
            items = [item for item in _listed(verdict.get("struck")) if isinstance(item, dict)]
            found += [Strike(test=_words(item, 500, "test"), why=_words(item, 600, "why")) for item in items]
    return found


def read_exam(reply: str, prompt: Prompt) -> Exam:
    """Return the reply's last exam. A file may lack its text, which is then in the examiner's copy."""
    objects = [found for _, _, found in _objects(_own_words(reply, prompt))]
    given = [found for found in objects if isinstance(found.get("tests"), list)]
    if objects and not given and not _TESTS_KEY.search(prompt.without_echo(reply)):
        return Exam()  # a whole answer, in which it offers none
    if not given:
        raise UnreadableReply("holds no JSON object with a list of `tests`")
    exam, files = given[-1], []
    for item in exam["tests"]:
        facts = item if isinstance(item, dict) else {}
        test = _written_test(item) or WrittenTest(path=_words(facts, 500, "path"), content="")
        if test.content or (test.path and "content" not in facts):
            files.append(ExamFile(path=test.path, content=test.content, shown=facts.get("shown") is True))
    purposes = [
        Purpose(test=_words(item, 300, "test"), checks=_words(item, 300, "checks"), basis=_words(item, 300, "basis"))
        for item in _listed(exam.get("purposes"))[:_NAMES_KEPT]
        if isinstance(item, dict)
    ]
    obsolete = [one_line(name, 300) for name in _listed(exam.get("obsolete"))[:_NAMES_KEPT] if isinstance(name, str)]
    summary, chore = _words(exam, 400, "summary"), exam.get("chore") is True
    return Exam(files=list(dict.fromkeys(files)), purposes=purposes, obsolete=obsolete, summary=summary, chore=chore)


def read_command(reply: str, prompt: Prompt) -> str | None:
    """Return the command that a model wants run, or None if the reply is its answer."""
    try:
        found = [each for _, _, each in _objects(_own_words(reply, prompt))]
    except UnreadableReply:  # whoever reads the answer says why
        return None
    commands = [each["run"] for each in found if isinstance(each.get("run"), str) and each["run"].strip()]
    answered = any(each.get("findings") is not None or each.get("tests") is not None for each in found)
    return commands[0] if commands and not answered else None


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def severity_of(word: object) -> Severity:
    name = word.strip(" \t*_`[]").upper() if isinstance(word, str) else ""
    if name not in SEVERITIES:
        raise UnreadableReply(f"has a finding whose severity is not one of {', '.join(SEVERITIES)}")
    return name


def _own_words(reply: str, prompt: Prompt) -> str:
    if len(reply) > limits.JUDGE_REPLY_BYTES:
        raise UnreadableReply(f"is longer than the limit of {limits.JUDGE_REPLY_BYTES // limits.MIB} MiB")
    return _THOUGHTS.sub("", prompt.without_echo(reply))


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The outermost JSON objects, with their keys in lower case."""
    decoder = json.JSONDecoder(object_pairs_hook=_lower_keys, strict=False)
    position = false_starts = 0
    while opening := _OBJECT.search(text, position):
        try:
            found, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, false_starts = opening.end(), false_starts + 1
            if false_starts > _FALSE_STARTS:
                raise UnreadableReply("is full of broken JSON") from None
        else:
            yield opening.start(), position, found


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(key := name.strip().lower(), value) != value and key in ("findings", "severity"):
            raise UnreadableReply(f"gives `{key}` twice")
    return found


def _is_quotation(text: str, start: int, end: int, prompt: Prompt) -> bool:
    """A verdict that the issue or the diff planted, and that the judge only mentions within a line of prose."""
    after = text[end : end + 200].partition("\n")[0]
    return bool(re.search(r"\w", after)) and prompt.holds(text[start:end])


def _signals_trouble(verdict: dict[str, Any], has_findings: bool) -> bool:
    if verdict.get("error") or verdict.get("is_error"):
        return True
    words = " ".join(str(verdict.get(key, "")) for key in ("verdict", "status", "decision"))
    return not has_findings and (verdict.get("approved") is False or bool(_REFUSING.search(words)))


def _finding(item: object, judge: str) -> Finding:
    if not isinstance(item, dict):
        raise UnreadableReply("has a finding that is not an object")
    line = re.match(r"L?([1-9]\d{0,8})\b", str(item.get("line")))
    return Finding(
        judge=judge,
        severity=severity_of(item.get("severity")),
        summary=_words(item, 2000, "summary", "message", "description", "title") or "(no summary given)",
        path=_words(item, 500, "path", "file").removeprefix("./") or None,
        line=int(line[1]) if line else None,
        kind=_words(item, 60, "kind"),
        test=_written_test(item.get("test")),
    )


def _words(item: dict[str, Any], width: int, *keys: str) -> str:
    return next((one_line(item[key], width) for key in keys if isinstance(item.get(key), str)), "")


def _written_test(given: object) -> WrittenTest | None:
    """Plain source text has no path yet: it gets one when it is run."""
    item = given if isinstance(given, dict) else {"content": given}
    content = next((item[key] for key in ("content", "code", "source") if item.get(key)), None)
    if not isinstance(content, str) or not content.strip() or len(content) > TEST_CHARS:
        return None
    if fenced := _FENCED.match(content):
        content = fenced[2] + "\n"
    return WrittenTest(path=_words(item, 500, "path", "file"), content=content.encode(errors="replace").decode())


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
