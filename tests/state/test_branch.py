import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from school_actions.core.sanitise import Sanitiser
from school_actions.core.standings import Standings, fold
from school_actions.host.git import Git, Remote
from school_actions.state import controls, ledger, patches, tasks
from school_actions.state.branch import StateBranch, StateError
from school_actions.state.snapshot import Unreadable
from tests.support.records import row, task
from tests.support.repos import git, make_repo

SECRET = "hunter2-hunter2"


@pytest.fixture
def opened(tmp_path):
    with contextlib.ExitStack() as stack:

        def open_branch(repo, remote=None):
            branch = StateBranch(Git(repo), repo / ".git/school", remote and Remote(str(remote)), Sanitiser([SECRET]))
            return stack.enter_context(contextlib.closing(branch))

        yield open_branch


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", {"a.txt": "a"})


@pytest.fixture
def origin(tmp_path, repo):
    git(tmp_path, "clone", "-q", "--bare", repo, "origin.git")
    return tmp_path / "origin.git"


def clone(origin, name, *flags):
    git(origin.parent, "clone", "-q", *flags, f"file://{origin}", name)
    return origin.parent / name


def test_the_branch_is_an_orphan_and_all_of_it_is_sanitised(repo, opened):
    def write(state):
        state.write('data/naïve "name".md', f"a {SECRET}")
        state.write("data/b.json", json.dumps({"text": f"line\n{SECRET}"}))
        tasks.write_task(state, task(reason=SECRET))

    opened(repo).update(f"Write {SECRET}", write)
    assert SECRET not in git(repo, "log", "-p", "school-state")
    assert git(repo, "rev-list", "--count", "school-state") == "1"
    assert git(repo, "for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", "refs/heads/school-state"]
    assert opened(repo).read().read('data/naïve "name".md').startswith(b"a [")


def test_every_one_of_many_writers_lands_once(origin, opened):
    writers = [opened(clone(origin, f"w{n}", "--depth=1"), origin) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: writers[n].update("Row", lambda state: ledger.append(state, row(n))), range(8)))
    assert sorted(each.task for each in ledger.rows(writers[0].read())) == [f"issue-{n}" for n in range(8)]


def test_a_write_that_finally_fails_is_reported(origin, opened, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    git(origin, "config", "receive.hideRefs", "refs/heads/school-state")
    with pytest.raises(StateError, match="contents: write"):
        opened(clone(origin, "w"), origin).update("Row", lambda state: ledger.append(state, row()))


def test_a_full_clone_is_never_made_shallow(origin, opened):
    reader = clone(origin, "reader")
    for number in range(2):
        opened(clone(origin, f"w{number}"), origin).update("Row", lambda state: ledger.append(state, row()))
    assert len(ledger.rows(opened(reader, origin).read())) == 2
    assert git(reader, "rev-parse", "--is-shallow-repository") == "false"


def test_a_fresh_clone_carries_on_from_its_remote(origin, opened):
    opened(clone(origin, "w"), origin).update("Row", lambda state: ledger.append(state, row(1)))
    local = opened(clone(origin, "fresh"))
    local.update("Row", lambda state: ledger.append(state, row(2)))
    assert len(ledger.rows(local.read())) == 2
    assert git(origin, "rev-list", "--count", "school-state") == "1"


def test_the_summary_equals_the_whole_ledger_and_is_not_trusted_once_a_file_changes(repo, opened, monkeypatch):
    monkeypatch.setattr(ledger, "ROWS_PER_FILE", 2)
    branch, written = opened(repo), [row(n, outcome="rejected" if n % 3 else "accepted") for n in range(7)]
    for each in written:
        branch.update("Row", lambda state, each=each: ledger.append(state, each))
    assert branch.read().get(ledger.Summary, ledger.SUMMARY).files == 3
    summary = ledger.summary(branch.read())
    assert (summary.standings, sum(summary.charged.values())) == (fold(Standings(), written), 3.5)

    branch.update("Damage", lambda state: state.write("data/ledger/000001.jsonl", "{oops"))
    with pytest.raises(Unreadable, match="000001"):
        ledger.summary(branch.read())
    branch.update("Row", lambda state: ledger.append(state, row(8)))
    assert branch.read().read("data/ledger/000001.jsonl") == b"{oops"
    assert b"issue-8" in branch.read().read("data/ledger/000004.jsonl")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "cannot be read"), ("{}", "cannot be read"), ('{"format": 2}', "newer")]
)
def test_an_unreadable_control_file_is_never_empty(repo, opened, text, cause):
    branch = opened(repo)
    branch.update("Damage", lambda state: [state.write(path, text) for path in (controls.HOLD, controls.CLAIMS)])
    assert cause in controls.read_hold(branch.read()).reason
    with pytest.raises(Unreadable, match=cause):
        controls.read_claims(branch.read())


def test_a_lost_agenda_is_derived_again(repo, opened):
    branch = opened(repo)
    branch.update("Tasks", lambda s: [tasks.write_task(s, t) for t in (task(), task(id="issue-8", state="done"))])
    branch.update("Damage", lambda state: state.write(tasks.AGENDA, "oops"))
    assert tasks.read_agenda(branch.read()).open == ["issue-7"]


@pytest.mark.parametrize("patch", [b"+mail = 'a@example.org.uk'\n+home = '/home/ann/x'\n", b"+caf\xe9\n"])
def test_a_patch_that_cannot_stand_on_the_branch_comes_back_whole_in_another_clone(origin, opened, patch):
    place = patches.place_for(opened(clone(origin, "w"), origin), "issue-7.1", patch, sensitive=False)
    other = opened(clone(origin, "other"), origin)
    assert patches.aside(place)
    assert patches.load(other, other.read(), place) == patch
    other.update("Drop", lambda state: patches.discard(state, task(), place))
    assert "kept" not in git(origin, "for-each-ref")


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=2, max_size=5))
def test_however_writers_overtake_one_another_every_change_lands_once(tmp_path_factory, writes):
    """Each write is by one of three writers, and may be overtaken by the next between its reading and its push."""
    folder = tmp_path_factory.mktemp("race")
    repo = make_repo(folder / "repo", {"a.txt": "a"})
    waiting = list(enumerate(writes))

    def write_next(busy):
        number, (writer, overtaken) = waiting.pop(0)
        rivals = [overtaken]

        def change(state):
            ledger.append(state, row(number))
            tasks.write_task(state, task(id=f"issue-{number}"))
            if rivals and rivals.pop() and waiting and waiting[0][1][0] not in {writer, *busy}:
                write_next({writer, *busy})

        with contextlib.closing(StateBranch(Git(repo), folder / f"lock-{writer}", None, Sanitiser())) as branch:
            branch.update("Write", change)

    while waiting:
        write_next(set())
    with contextlib.closing(StateBranch(Git(repo), folder, None, Sanitiser())) as branch:
        state, names = branch.read(), [f"issue-{number}" for number in range(len(writes))]
        assert sorted(each.task for each in ledger.rows(state)) == sorted(tasks.read_agenda(state).open) == names
