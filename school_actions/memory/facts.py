"""What one attempt teaches. The gate, judges and reviewers are heard: nothing that a rejected student wrote."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from school_actions.core.records.gate import Gate
from school_actions.core.records.memory import Episode, LessonKind, Sighting, Trace
from school_actions.core.text import one_line
from school_actions.languages.registry import PROFILES
from school_actions.memory.structure.kinds import kind_of

_FILES = 3
_TESTS = 5
_PER_KIND = 3
# These say what kind of change it was, and nothing about how to make a better one.
_NO_FAULT = ("docs-only", "tests-only", "no-change", "policy-changed")
_PROGRAMS = "|".join(profile.programs for profile in PROFILES)
_PLAIN_COMMAND = re.compile(rf"(?:[\w./-]*/)?(?:{_PROGRAMS}) [\w ./:=-]*")


def traces(episode: Episode, existing: Collection[str]) -> list[Trace]:
    gate = episode.gate
    if gate is None or gate.verdict == "unrunnable":
        return []
    accepted = episode.outcome == "accepted" and gate.verdict == "verified"
    # Even the name of a new file is the student's own text.
    changed = [path for path in episode.paths if accepted or path in existing]
    files = sorted([path for path in changed if kind_of(path) not in ("test", "prose")] or changed)[:_FILES]

    def trace(kind: LessonKind, subject: str, about: list[str], **seen: Any) -> Trace:
        sighting = Sighting(
            task=episode.task,
            attempt=episode.attempt,
            cycle=episode.cycle,
            at=episode.at,
            title=one_line(episode.title, 100),
            outcome=episode.outcome,
            **seen,
        )
        homes = [subject] if kind in ("broke", "flaky") and subject in existing else []
        return Trace(kind=kind, subject=subject, files=about, touched=changed, test_files=homes, sightings=[sighting])

    found = []
    if accepted:
        found.append(trace("worked", "", files, tests=_ids(gate.fail_to_pass), detail=_command(episode, gate)))
    elif gate.regressions:
        found += [trace("broke", home, files, tests=tests) for home, tests in _by_file(gate.regressions)]
    elif gate.verdict != "verified":
        # A reason's code and remedy are the gate's own. Its message and detail may quote the student.
        remedies = {reason.code: one_line(reason.remedy, 240) for reason in gate.reasons[:_PER_KIND]}
        found += [
            trace("refused", code, files, detail=remedy) for code, remedy in remedies.items() if code not in _NO_FAULT
        ]
    for finding in [each for each in episode.findings if each.vetoes and gate.verdict != "failed"][:_PER_KIND]:
        about = [finding.path] if finding.path and finding.path in existing else files
        said = one_line(finding.summary, 240)
        shown = finding.proof == "demonstrated"
        found.append(trace("slipped", fault_kind(finding.kind), about, detail=said, demonstrated=shown))
    corrected: dict[tuple[str, ...], list[str]] = {}
    for remark in episode.corrections if episode.outcome in ("accepted", "unproven") else ():
        corrected.setdefault((remark.path,) if remark.path else tuple(files), []).append(remark.text)
    for paths, texts in list(corrected.items())[:_TESTS]:
        found.append(trace("corrected", "", list(paths), detail=one_line(" ".join(texts), 400)))
    if episode.wording and found:
        worded = found[0].sightings[0].but(wording=one_line(episode.wording, 300))
        found[0] = found[0].but(sightings=[worded])
    if accepted:  # else a flaky test may be one that the student named
        found += [trace("flaky", home, files, tests=tests) for home, tests in _by_file(gate.flaky)]
    return found


def fault_kind(kind: str) -> str:
    return one_line(kind, 60).lower()


def _ids(tests: list[str]) -> list[str]:
    return [one_line(test, 160) for test in tests[:_TESTS]]


def _by_file(tests: list[str]) -> Iterator[tuple[str, list[str]]]:
    homes: dict[str, list[str]] = {}
    for test in tests:
        homes.setdefault(test.partition("::")[0] if "::" in test else "", []).append(test)
    return ((home, _ids(homes[home])) for home in list(homes)[:_PER_KIND])


def _command(episode: Episode, gate: Gate) -> str:
    """The last plain test command that ran a witness. One with shell syntax is not worth handing on."""
    homes = {test.partition("::")[0] for test in gate.fail_to_pass}
    steps = episode.trajectory.steps if episode.trajectory else []
    commands = (step.text.strip() for step in reversed(steps) if step.kind == "command" and len(step.text) < 160)
    return next((c for c in commands if _PLAIN_COMMAND.fullmatch(c) and any(home in c for home in homes)), "")
