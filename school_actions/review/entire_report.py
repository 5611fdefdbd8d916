"""Reading the Markdown that `entire review` prints. Its shape is only asked of a model, so doubt is no pass."""

import re

from school_actions.core.records.review import Finding
from school_actions.core.text import one_line, printable
from school_actions.review.reply import FINDINGS_KEPT, UnreadableReply, gravest_first, severity_of

_REVIEWER = re.compile(r"(?im)^# +(\S.*?) review[ \t]*$")
_TALLY = re.compile(r"(?im)^.{0,8}?\d+ agents?(?:\(s\))? done\b.*$")
_FAILED = re.compile(r"(?im)^(?:\*\*failed|_cancelled_)")
_VERDICT = re.compile(
    r"(?im)^[ \t#>*_`]{0,12}(?:(?:final |overall )?verdict[ \t*_`:\u2013\u2014-]{0,12})?"
    r"(approved?|request(?:ed|ing)?[ _-]changes|changes requested)(?![a-z]| *[/?]).*"
)
_BULLET = re.compile(r"(?im)^[ \t]*(?:[-*+]|\d+[.)])[ \t]+[*_`]*\[(\w{2,12})\](?!\()[*_`]*:?[ \t]*(.*)")
_PLACE = re.compile(r"`?([^\s`:]+)(?::(\d{1,9})(?:[-:]\d+)?)?`?(?: [\u2013\u2014-]+|:)? (.*)")
_LOOSE_TAG = re.compile(r"(?i)\[(?:high|critical)\]")


def read_report(output: str) -> list[Finding]:
    text = printable(output)
    tally = _TALLY.search(text)
    if _FAILED.search(text) or (tally and re.search(r"\b[1-9]\d* (?:failed|cancelled)", tally[0])):
        raise UnreadableReply("says that a reviewer failed")
    reviewers, merged = (text[: tally.start()], text[tally.end() :]) if tally else (text, "")
    reports = _REVIEWER.split(reviewers)[2::2] or [reviewers]
    if not all(_VERDICT.search(report) for report in reports):
        raise UnreadableReply("has no verdict")
    # The merged report repeats the reviewers' findings in other words; one that it dropped still counts.
    findings = _findings(merged)
    merged_places = {(each.severity, each.path, each.line) for each in findings}
    findings += [each for each in _findings(reviewers) if (each.severity, each.path, each.line) not in merged_places]
    if not any(finding.vetoes for finding in findings) and _LOOSE_TAG.search(_BULLET.sub("", text)):
        raise UnreadableReply("has a grave finding that cannot be read")
    if not findings:
        refusals = (said for said in _VERDICT.finditer(text) if "change" in said[1].lower())
        findings = [Finding(judge="entire", severity="HIGH", summary=one_line(said[0], 2000)) for said in refusals]
    return gravest_first(dict.fromkeys(findings))[:FINDINGS_KEPT]


def _findings(text: str) -> list[Finding]:
    found = []
    for tag, rest in _BULLET.findall(text):
        finding = Finding(judge="entire", severity=severity_of(tag), summary=one_line(rest, 2000))
        place = _PLACE.fullmatch(finding.summary)
        if place and (place[2] or re.search(r"\.\w+$|/", place[1])):
            finding = finding.but(path=place[1], line=int(place[2] or 0) or None, summary=place[3])
        found.append(finding)
    return found
