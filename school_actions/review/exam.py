"""The exam: tests written from the issue and the base by a model that has not seen the patch."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Exam, Finding
from school_actions.core.text import clip, lenient
from school_actions.repo.texts import Texts
from school_actions.repo.trees import SUBMODULE, Trees
from school_actions.review.asking import Asker
from school_actions.review.framing import frame
from school_actions.review.placing import is_test, language_of, place
from school_actions.review.prompts import ISSUE_CHARS, room_of
from school_actions.review.reply import read_tests
from school_actions.review.seats import Seat
from school_actions.review.trials import Trials
from school_actions.workspace.context import RunContext

FILES_PER_EXAM = 3
_SOURCES, _TESTS, _FILE_CHARS = 4, 2, 16_000  # what the examiner is shown
_WORDS = 200
_FORM = """\
Reply with one JSON object and nothing else. Give one new test file, in the project's framework and beside its tests, \
with three to eight small tests. Leave the list empty if the issue asks for nothing that a test can check.

{"tests": [{"path": "a new file", "content": ""}]}"""


@dataclass(frozen=True)
class Marks:
    run: int = 0  # tests that fail on the base, and so were put to the candidate
    failed: int = 0
    evidence: str = ""


def write_exam(ctx: RunContext, issue: Issue, texts: Texts, asker: Asker, seat: Seat) -> Exam:
    """Nothing here depends on the candidate, not even the choice of files."""
    tree = ctx.trees.without(ctx.base, ctx.config.hidden_from(seat.model))
    ranked = _files_about(ctx.trees, tree, issue)
    tests = [path for path in ranked if is_test(path)]
    shown = [path for path in ranked if not is_test(path)][:_SOURCES] + tests[:_TESTS]
    share = min(_FILE_CHARS, room_of(ctx.config, str(seat.model)) // (_SOURCES + _TESTS + 3))
    data = {"the issue": clip(issue.text, ISSUE_CHARS), "the project's files": clip("\n".join(ranked), share // 2)}
    for number, path in enumerate(shown, 1):
        data[f"file {number}"] = f"{path}\n\n{clip(lenient(ctx.trees.read(tree, path) or b''), share)}"
    prompt = frame(f"{texts.role(seat.role)}\n\n{_FORM}", data, "That was all the data. Write the exam now.")
    files = ctx.trees.entries(ctx.base)
    probes = read_tests(asker.ask(seat, prompt), prompt)[:FILES_PER_EXAM]
    return Exam(files=[place(probe, files, tests) for probe in probes])


def mark(exam: Exam, trials: Trials, base: str, tree: str) -> Marks:
    """A test that passes on the base asks for nothing new. One that runs on neither side is only broken."""
    run, failed, evidence = 0, 0, []
    for probe in map(trials.place, exam.files):
        before, after = trials.run([(probe, base), (probe, tree)])
        if not {"failed", "error"} & set(before.results.values()):
            continue
        # Absent before: the file could not be imported on the base, as when the issue asks for a new name.
        asked = [test for test in after.results if before.results.get(test, "error") in ("failed", "error")]
        wrong = [test for test in asked if after.results[test] == "failed"]
        run += len(wrong) + sum(after.results[test] == "passed" for test in asked)
        failed += len(wrong)
        if wrong:
            evidence.append(f"{probe.path}\n\n{clip(probe.content, _FILE_CHARS)}")
            evidence += [f"{test} fails on the change:\n{clip(after.messages.get(test, ''), 1000)}" for test in wrong]
    return Marks(run, failed, clip("\n\n".join(evidence), 60_000))


def keep_hidden(findings: Sequence[Finding], exam: Exam) -> list[Finding]:
    """Findings go into the next brief, so they carry no test and quote no line of the exam."""
    lines = {line.strip().removeprefix("assert ") for probe in exam.files for line in probe.content.splitlines()}
    quotable = sorted((" ".join(line.split()) for line in lines if len(line) >= 12), key=len, reverse=True)
    hidden = []
    for finding in findings:
        summary = finding.summary
        for line in quotable:
            summary = summary.replace(line, "[part of the exam]")
        hidden.append(finding.but(summary=summary, test=None, detail="A test of the hidden exam fails."))
    return hidden


def _files_about(trees: Trees, tree: str, issue: Issue) -> list[str]:
    """Source files, those first that share the rarest words with the issue."""
    paths = [path for path, entry in trees.entries(tree).items() if entry.mode != SUBMODULE and language_of(path)]
    words = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", issue.text, re.ASCII)))[:_WORDS]
    holders: dict[str, set[str]] = {}
    if words:
        found = trees.git.attempt("grep", "-zIowF", "-f", "-", tree, stdin="\n".join(words).encode()).stdout
        for row in set(found.splitlines()):
            name, _, word = os.fsdecode(row).partition("\0")
            holders.setdefault(word, set()).add(name.removeprefix(f"{tree}:"))
    weight: Counter[str] = Counter({path: 100 for path in paths if path in issue.text})
    for files in holders.values():
        weight.update(dict.fromkeys(files, round(10 * math.log(1 + len(paths) / len(files)))))
    return sorted(paths, key=lambda path: (-weight[path], path))
