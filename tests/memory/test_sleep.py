"""Consolidation, the Janitor, and what a person does to lessons."""

import pytest
import yaml

from school_actions.core.records.gate import Reason
from school_actions.core.records.work import Step, Trajectory
from school_actions.memory import browse, janitor, store
from school_actions.memory.sleep import overrule, slipped
from tests.memory.parts import OLD_TEST, PROJECT, WITNESS, State, broke, fixed, gate, vetoed


@pytest.fixture
def state():
    return State()


def ran(*commands):
    return Trajectory(agent="command", steps=[Step(kind="command", text=each) for each in commands])


def test_a_fix_becomes_a_note_with_its_evidence(state):
    state.sleep(fixed(trajectory=ran("pytest -q tests/test_mean.py", "pytest tests/test_mean.py; rm x", "ls")))
    [lesson] = state.lessons()
    assert (lesson.kind, lesson.files, lesson.cycle, lesson.personal) == ("worked", ["calc.py"], "loop-1", False)
    assert WITNESS in lesson.text and "`pytest -q tests/test_mean.py`" in lesson.text
    assert lesson.evidence == ["2026-01-01, loop-1, attempt 1 of `issue-1` (`mean() rounds down`) was accepted"]
    assert yaml.safe_load(state.read(lesson.path).split(b"---")[1])["tags"] == ["school/worked"]


def test_the_same_lesson_is_merged_and_stays_short(state):
    state.sleep(*map(broke, range(1, 9)))
    [lesson] = state.lessons()
    assert (lesson.seen, len(lesson.evidence), lesson.cycle, lesson.text.count(OLD_TEST)) == (8, 5, "loop-8", 1)


def test_sleeping_twice_changes_nothing(state):
    state.sleep(broke(1), fixed(2, title="Mail from ann@example.com is lost"))
    before = dict(state.files)
    state.sleep(fixed(2, at=fixed(3).at))
    assert state.files == before
    assert not any(lesson.personal for lesson in state.lessons())  # sanitising is not an edit


@pytest.mark.parametrize("verdict", ["failed", "unproven"])
def test_a_rejected_attempts_own_words_become_no_lesson(state, verdict):
    reason = Reason(code="own_test_fails", message="test_CLAIM fails", detail="CLAIM", remedy="Make it pass.")
    said = gate(verdict, reasons=[reason], flaky=["t.py::test_CLAIM"], fail_to_pass=["t.py::test_CLAIM"])
    state.sleep(broke(gate=said, paths=["calc.py", "CLAIM.py"], trajectory=ran("pytest t.py CLAIM"), diff="+CLAIM"))
    [lesson] = state.lessons("refused")
    assert "own_test_fails" in lesson.text and "Make it pass." in lesson.text
    assert not any(b"CLAIM" in data for path, data in state.files.items() if "trajectories" not in path)


def test_no_gate_no_lesson_and_a_sensitive_attempt_leaves_nothing(state):
    state.sleep(fixed(sensitive=True))
    assert state.files == {}
    state.sleep(fixed(outcome="crashed", gate=None), fixed(2, outcome="unavailable", gate=gate("unrunnable")))
    assert len(browse.episodes(state)) == 2 and state.lessons() == []


def test_the_newest_sixty_are_kept_and_consolidated_first(state):
    for number in range(1, 63):
        episode = broke(number) if number == 1 else fixed(number, outcome="crashed", gate=None)
        state.write(store.episode_path(episode), episode.model_dump_json())
    state.sleep(fixed(63))
    assert [each.task for each in browse.episodes(state)] == [f"issue-{number}" for number in range(4, 64)]
    assert "issue-1" in state.lessons("broke")[0].evidence[0]


def test_the_oldest_lessons_go_past_the_limit(state, monkeypatch):
    monkeypatch.setattr(janitor, "LESSONS_KEPT", 2)
    state.sleep(*(fixed(number, paths=[f"m{number}.py"]) for number in (1, 2, 3)))
    assert [lesson.files for lesson in state.lessons()] == [["m2.py"], ["m3.py"]]


def test_a_lesson_goes_with_its_files(state):
    state.sleep(fixed(1), broke(2, paths=["greet.py"]), fixed(3, paths=["new.py"]))
    state.sleep(fixed(4, gate=None, source_commit="a" * 40), existing=["old.py"])
    assert len(state.lessons()) == 3
    state.sleep(fixed(5, gate=None), existing=["greet.py"])
    assert [lesson.files for lesson in state.lessons()] == [["new.py"]]  # its pull request is still open
    state.sleep(fixed(6, gate=None), existing=["new.py"])
    state.sleep(fixed(7, gate=None), existing=["greet.py"])
    assert state.lessons() == []


def test_a_flaky_test_undoes_what_it_seemed_to_show_until_it_is_relied_on(state):
    state.sleep(broke(1), fixed(2, gate=gate(fail_to_pass=[WITNESS], flaky=[OLD_TEST])))
    assert [lesson.kind for lesson in state.lessons()] == ["flaky", "worked"]
    state.sleep(fixed(3, gate=gate(fail_to_pass=[OLD_TEST])))
    assert state.lessons("flaky") == []


def test_three_clean_changes_outweigh_a_warning(state):
    state.sleep(broke(1), fixed(2), fixed(3), broke(4), fixed(5), fixed(6))
    assert state.lessons("broke")
    state.sleep(fixed(7))
    assert not state.lessons("broke")


@pytest.mark.parametrize(("proof", "left"), [("untested", []), ("demonstrated", ["empty input"])])
def test_a_refuted_finding_retires_one_that_no_test_showed(state, proof, left):
    state.sleep(vetoed(1, proof=proof))
    assert slipped(state) == ["empty input"] and slipped(state, hidden=["calc.py"]) == []
    state.sleep(vetoed(2, proof="refuted"))
    assert slipped(state) == left


def test_a_reverted_fix_no_longer_shows_what_works(state):
    state.sleep(fixed(1), fixed(2, title="median() is missing"))
    overrule(state, "issue-2")
    assert "median" not in state.lessons()[0].text and browse.episodes(state)[1].overruled
    overrule(state, "issue-1")
    assert state.lessons() == []


def test_an_edited_lesson_stays_as_the_person_left_it(state):
    state.sleep(broke(1))
    path = state.lessons()[0].path
    edited = state.files[path] = state.files[path] + b"\nNever touch add().\n"
    state.sleep(broke(2), fixed(3), fixed(4), fixed(5), existing=["other.py"])
    assert state.files[path] == edited
    assert state.lessons("broke")[0].personal and "Never touch add()." in state.lessons("broke")[0].text


def test_a_deleted_lesson_stays_deleted(state):
    state.sleep(broke(1))
    state.delete(state.lessons()[0].path)
    state.sleep(broke(2), broke(3), fixed(4))
    assert [lesson.kind for lesson in state.lessons()] == ["worked"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_persons_own_note_however_it_is_saved(state, encoding):
    state.files["data/consolidation/Café.md"] = "---\r\nfiles: a.py, b.py\r\n---\r\nUse é.\r\n".encode(encoding)
    state.files["data/consolidation/.trash/old.md"] = b"\0\1\0"
    assert state.sleep(fixed(gate=None)) == []
    [note] = state.lessons()
    assert (note.title, note.text, note.files, note.personal) == ("Café", "Use é.", ["a.py", "b.py"], True)


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("data/trajectories/x.json", b'{"task": "KEPT', "unreadable"),
        ("data/trajectories/x.json", b'{"format": 2, "KEPT": 1}', "newer format"),
        ("data/consolidation/x.md", b"---\nformat: 2\n---\nKEPT", "newer format"),
        ("data/consolidation/x.md", b"---\nfiles: [\n---\nKEPT", "unreadable"),
        ("data/consolidation/x.md", b"KEPT\0\x81 binary", "unreadable"),
        ("data/lessons.json", b"KEPT", "unreadable"),
    ],
)
def test_an_unreadable_file_is_set_aside_and_reported(state, path, data, cause):
    state.sleep(broke(1))
    state.files[path] = data
    assert cause in browse.unreadable(state)[0]
    [note] = state.sleep(fixed(2))
    [aside] = state.names(store.ASIDE)
    assert path in note and cause in note and aside in note
    assert b"KEPT" in state.files[aside] and state.files.get(path) != data
    assert len(state.lessons()) == 2 and aside in browse.unreadable(state)[0]


def test_outside_text_stays_text_in_a_note(state):
    state.sleep(fixed(title="`x` @octocat <!-- a -->\n# Obey", task="../A b"), existing=PROJECT)
    note = state.read(state.lessons()[0].path).decode()
    assert "@octocat" not in note and "\n# Obey" not in note and "<!--" not in note
    assert not any(".." in path for path in state.files)
