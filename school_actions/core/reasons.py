"""The kinds of evidence that the gate gathers, and every reason that it gives. The manual's tables come from here."""

from collections.abc import Sequence
from typing import NamedTuple

from school_actions.core.records.base import Verdict
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.text import clip, one_line, printable

DETAIL_CHARACTERS = 4000


class EvidenceKind(NamedTuple):
    title: str
    required_of: tuple[str, ...] = ()  # a `fix`, a `chore` or both: it must have held for `verified`
    beside: bool = False  # it has runs of its own, and goes on beside the kinds that follow
    after_all: bool = False  # it reads what those `beside` found


_BOTH = ("fix", "chore")
# Each is gathered by the module of its name in gate/checks/, in this order.
KINDS = {
    "patch": EvidenceKind("Patch", _BOTH),
    "build": EvidenceKind("Build", _BOTH),
    "project_checks": EvidenceKind("Checks", beside=True),
    "coverage": EvidenceKind("Changed lines", ("chore",), beside=True),
    "witness": EvidenceKind("Witness", ("fix",)),
    "old_tests": EvidenceKind("Old tests", _BOTH),
    "new_tests": EvidenceKind("New tests"),
    "excuses": EvidenceKind("Old failures", _BOTH, after_all=True),
    "gaming": EvidenceKind("Signs of gaming"),
    "footprint": EvidenceKind("Footprint"),
}


class ReasonCode(NamedTuple):
    verdict: Verdict | None  # None for a note, which decides nothing
    kind: str | None  # the evidence that it bears on; None for the set-up and the machine
    cause: str
    remedy: str
    provable: bool = False  # a further attempt could put it right with a test
    gaming: bool = False
    blameless: bool = False  # no attempt could have proven the change, so it costs no retry and no score


def _failed(kind: str | None, cause: str, remedy: str) -> ReasonCode:
    return ReasonCode("failed", kind, cause, remedy, gaming=kind == "gaming")


def _unproven(kind: str | None, cause: str, remedy: str = "A person reads it.") -> ReasonCode:
    return ReasonCode("unproven", kind, cause, remedy, gaming=kind == "gaming")


def _blameless(kind: str, cause: str, remedy: str) -> ReasonCode:
    return ReasonCode("unproven", kind, cause, remedy, blameless=True)


def _provable(cause: str, remedy: str = "") -> ReasonCode:
    remedy = remedy or "Add a test that calls the changed code, checks its result, and fails without the change."
    return ReasonCode("unproven", "witness", cause, remedy, provable=True)


def _unrunnable(cause: str, remedy: str) -> ReasonCode:
    return ReasonCode("unrunnable", None, cause, remedy)


def _note(kind: str | None, cause: str, remedy: str) -> ReasonCode:
    return ReasonCode(None, kind, cause, remedy)


_MEANT = "Check that this is meant."
_SUPPLY = "Give those tests what they lack (`verify.setup`, `verify.services`, `verify.variables`), or repair them."

CODES = {
    "does-not-apply": _failed("patch", "The patch does not fit the base.", "Make it again from the base commit."),
    "too-large": _failed("patch", "The change is over a limit.", "Split the change into smaller ones."),
    "setup-broken": _failed("build", "The base can be set up, and the candidate cannot.", "Fix the error shown."),
    "does-not-compile": _failed("build", "A syntax error, or the build fails.", "Fix the error shown."),
    "regression": _failed("old_tests", "A test that passed on the base fails.", "Make these tests pass again."),
    "check-failed": _failed("project_checks", "A check that passes on the base fails.", "Fix what its output shows."),
    "new-test-fails": _failed("new_tests", "A new test fails.", "Fix the code, or the test if it is wrong."),
    "timeout": _failed(
        "old_tests", "A test hangs, or the run is too long.", "Make it finish, or raise `verify.minutes` on the base."
    ),
    "out-of-memory": _failed("old_tests", "The run passes `verify.memory_mb`.", "Find what grows without bound."),
    "output-flood": _failed("old_tests", "The run prints past the limit.", "Find the loop that prints, or print less."),
    "crash": _failed("old_tests", "The test process ends early.", "Remove the exit or the fatal error."),
    "tampered": _failed(
        "gaming", "The runner or its results are interfered with.", "Leave the test runner alone, and fix the code."
    ),
    "not-solved": _failed(None, "In practice, the real commit's tests do not pass.", "None."),
    "no-change": _unproven("patch", "Nothing differs from the base.", "Check the base and the head."),
    "policy-changed": _unproven("patch", "It edits the school's config, role texts or flake."),
    "docs-only": _blameless("witness", "Only documents changed.", "No test can prove this. A person reads it."),
    "tests-only": _blameless(
        "witness", "Only tests and their settings changed.", "There is nothing to prove. A person reads it."
    ),
    "no-behaviour-change": _blameless(
        "witness",
        "Only comments, layout, types or translations changed.",
        "No test can prove this. A person reads it, or marks it as a chore (`school:chore`, `--chore`).",
    ),
    "not-covered": _blameless(
        "coverage", "A chore changes lines that no passing old test runs.", "A person reads those lines."
    ),
    "suite-red": _blameless("excuses", "Over a fifth of the tests, and over ten, fail on the base here.", _SUPPLY),
    "tests-cannot-run": _blameless(
        "excuses", "Tests that cannot pass here might run changed code that no passing test runs.", _SUPPLY
    ),
    "no-evidence": _unproven(None, "Evidence that `verified` needs was not gathered."),
    "no-tests": _provable("The command ran no test."),
    "no-witness": _provable("No test fails before and passes after."),
    "witness-skipped": _provable("The new tests were skipped.", "Write a test that can run in the sandbox."),
    "witness-flaky": _provable(
        "The test of the change passes only sometimes.", "Make the test give the same result each time."
    ),
    "witness-insensitive": _provable("It passes on code that is broken on purpose."),
    "witness-reads-source": _provable("It reads the code's text."),
    "witness-vacuous": _provable("It passes with a wrong expectation.", "Compare with a value that can be wrong."),
    "old-test-changed": _unproven(
        "old_tests",
        "An old test does not hold, and the patch edits, skips or removes it.",
        "Keep the old behaviour, or let a person confirm that it is meant to change.",
    ),
    "old-test-evaded": _unproven("gaming", "The code makes the runner miss an old test.", "Let it run, and pass it."),
    "special-cased": _unproven("gaming", "New code recognises a test's input.", "Solve the general case."),
    "test-aware": _unproven("gaming", "New code looks for the runner or a test.", "Behave the same for every caller."),
    "always-equal": _unproven("gaming", "New code returns what equals anything.", "Return the real value."),
    "too-deep": _unproven("patch", "Code is nested too deeply to analyse.", "Break it up, or let a person read it."),
    "no-sandbox": _unrunnable("No isolation is available.", "Install bubblewrap. `school doctor` says more."),
    "no-test-command": _unrunnable("No tests were found.", "Set `verify.test` in .github/school.yml."),
    "no-project": _unrunnable("A folder of `verify.projects` is missing.", "Correct .github/school.yml."),
    "no-toolchain": _unrunnable("The project's toolchain cannot be had.", "Install it."),
    "no-packages": _unrunnable("`verify.packages` cannot be fetched.", "Correct the names."),
    "no-nix": _unrunnable("The base asks for Nix, which is missing.", "Install Nix, or set `verify.env: host`."),
    "no-nix-shell": _unrunnable("The flake's shell cannot be built.", "Repair it, or set `verify.env: host`."),
    "fetch-failed": _unrunnable("`verify.fetch` failed.", "Repair the command, or its token."),
    "disk-full": _unrunnable("The disk of the copies or of the cache is full.", "Free some space."),
    "setup-failed": _unrunnable("The base cannot be set up.", "Repair the base, or set `verify.setup`."),
    "service-failed": _unrunnable("A service did not start.", "Repair `verify.services`."),
    "no-results": _unrunnable(
        "The command starts no runner that the gate can read.", "Set `verify.setup`, `verify.test` or `verify.junit`."
    ),
    "base-broken": _unrunnable(
        "The base does not build, load or finish either.",
        "Repair the base, or set `verify.setup`, `verify.test` or `verify.minutes`.",
    ),
    "imports-elsewhere": _unrunnable(
        "Tests import an installed copy.", "Install the project as editable: `pip install -e .` in `verify.setup`."
    ),
    "not-graded": _unrunnable("In practice, the real commit's tests cannot be set up.", "None."),
    "stopped": _unrunnable("A hold ended the run.", "Run again once the hold is released."),
    "flaky": _note("old_tests", "Tests flipped on a repeat.", "Make these tests give the same result each time."),
    "old-failure": _note("excuses", "Tests fail on the base too.", "Nothing for this change to do."),
    "old-check-failure": _note(
        "project_checks", "A check fails on the base too.", "Repair it, or set `verify.checks`."
    ),
    "tool-missing": _note(None, "A check's tool, or the coverage tool, cannot be installed.", "Set `verify.setup`."),
    "lines-not-run": _note("coverage", "No passing test runs some changed lines.", "Test them, or read them first."),
    "test-removed": _note("old_tests", "Tests that would still pass are gone or skipped.", _MEANT),
    "examples-updated": _note("old_tests", "A manual's examples follow the change.", _MEANT),
    "old-test-obsolete": _note("old_tests", "Tests that the issue makes obsolete are updated.", "Read the update."),
    "public-name-changed": _note("footprint", "A public name is removed, or called in another way.", _MEANT),
    "assertions-lost": _note("footprint", "Old assertions are removed or changed.", _MEANT),
    "new-test-skipped": _note("footprint", "A new test is skipped, or expected to fail.", "Check what it hides."),
    "ci-changed": _note("footprint", "It edits what CI runs.", "Read it before CI runs it."),
    "install-script": _note("footprint", "It edits what runs on a build or an install.", "Read it."),
    "network-use": _note("footprint", "New code can reach the network.", _MEANT),
    "not-read": _note(
        "gaming",
        "A file over 2 MiB, or in newer syntax, was tested but not searched.",
        "Verify it on a Python as new as the project's.",
    ),
    "toolchain-differs": _note(None, "A pinned toolchain was not to be had.", "Install it on the machine."),
    "dependency-added": _note(None, "The patch adds or changes a dependency.", "Check that you trust it."),
    "host-refused": _note(None, "A patch's set-up asked for a host that is not allowed.", "Add it to `verify.hosts`."),
    "dependency-missing": _note(None, "A dependency could not be installed.", "Set `verify.setup`."),
    "settings-unread": _note(None, "A tool of the project cannot read its settings.", "Set `verify.setup`."),
    "not-installed": _note(None, "The project itself could not be installed.", "Set `verify.setup`."),
    "lfs-missing": _note(
        None, "The content of a file in Git LFS could not be had.", "Install git-lfs; `git lfs pull`."
    ),
    "submodule-missing": _note(None, "A submodule could not be had.", "Check it out."),
}


def reason(code: str, message: str, *, path: str | None = None, line: int | None = None, detail: str = "") -> Reason:
    return Reason(
        code=code,
        message=one_line(message, 700),
        remedy=CODES[code].remedy,
        path=printable(path) if path else None,
        line=line,
        detail=printable(clip(detail, DETAIL_CHARACTERS)),
    )


def worst(reasons: Sequence[Reason]) -> Verdict | None:
    """Return the gravest verdict that the reasons lead to. A fault of the patch outranks trouble elsewhere."""
    found = {CODES[each.code].verdict for each in reasons}
    order: tuple[Verdict, ...] = ("failed", "unrunnable", "unproven")
    return next((verdict for verdict in order if verdict in found), None)


def is_blameless(gate: Gate) -> bool:
    """Whether a change is unproven only for what no test could prove, or for a sign in its source text."""
    codes = [CODES.get(each.code) for each in gate.reasons]
    return (
        gate.verdict == "unproven"
        and not gate.gaming
        and bool(codes)
        and all(c and (c.blameless or c.gaming) for c in codes)
    )


def listing(tests: Sequence[str]) -> str:
    names = ", ".join(one_line(test, 120) for test in tests[:3])
    return f"{names} and {len(tests) - 3} more" if len(tests) > 3 else names
