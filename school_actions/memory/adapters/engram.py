"""Engram: read what other agents noted about this project, and share the school's lessons with them."""

import re
import time

from school_actions.core.records.memory import Item
from school_actions.core.text import one_line
from school_actions.host import places, process
from school_actions.memory import browse, words
from school_actions.memory.adapters.base import AdapterInput, output_of
from school_actions.memory.hidden_paths import HiddenPaths

_MOST = 3
_SHARED = 10
_OURS = "school-lesson"
_KEPT = ("PATH", "HOME", "ENGRAM_DATA_DIR")
_HIT = re.compile(
    r"(?m)^\[\d+\] #(?P<id>\d+) \((?P<type>[^)\n]*)\) \u2014 (?P<title>.*)\n" r"(?P<text>(?:(?!\[\d+\] #).*\n?)*)"
)
_NEW_PROJECT = re.compile(r"(?i)unknown[ _]project|project\b.*\bnot found")
_FOOTER = re.compile(r"(?m)^.* \| (?:project|scope): .*$")


def ask(request: AdapterInput) -> list[Item]:
    query = request.query
    if query.amnesia:
        return []
    program = str(request.program("engram"))
    env = {name: request.environ[name] for name in _KEPT if name in request.environ}
    project = request.environ.get("GITHUB_REPOSITORY", "").rpartition("/")[2] or request.trees.user.folder.name
    deadline = time.monotonic() + request.config.memory.adapter_seconds

    def engram(*args: str) -> str:
        with places.scratch() as empty:
            argv = [program, *args, "--project", project]
            done = process.run(argv, env=env, cwd=empty, seconds=deadline - time.monotonic())
        # Engram refuses to search a project until something has been saved in it.
        return "" if args[0] == "search" and not done.ok and _NEW_PROJECT.search(done.stderr) else output_of(done)

    # Every word of a search must match, so it asks a word at a time and judges the answers itself.
    telling = sorted({w for w in re.findall(r"\w{4,}", query.issue.title) if w.lower() not in words.STOP})
    best = [file.path.lstrip("-") for file in request.located.files[:1] if file.score]
    questions = sorted(telling, key=len, reverse=True)[:3] + best
    wanted = words.terms(query.issue.title).keys()
    hidden_paths, found = HiddenPaths(query.hidden), {}
    for question in filter(None, questions):
        for hit in _HIT.finditer(engram("search", question, "--limit", "10")):
            text = one_line(f"{hit['title']}: {_FOOTER.sub('', hit['text'])}", 400)
            relevant = question in best or len(wanted & words.terms(text).keys()) >= min(2, len(wanted))
            # Our own lessons come from the state branch, where a person's edit or deletion counts.
            if relevant and hit["type"] != _OURS and not hidden_paths.mentioned(hit[0]):
                why = f'Engram has it for "{question}"'
                found[hit["id"]] = Item(source=f"engram #{hit['id']}", text=text, why=why, kind="engram")
    if query.task:  # `school context` only looks
        private = HiddenPaths(request.config.sensitive.paths)
        lessons = [each for each in browse.lessons(request.state) if not private.covers_lesson(each)]
        for lesson in sorted(lessons, key=lambda each: each.evidence[:1], reverse=True)[:_SHARED]:
            title, text = one_line(lesson.title).lstrip("-"), one_line(lesson.text, 2000).lstrip("-")
            engram("save", title, text, "--type", _OURS, "--topic", lesson.path)
    return list(found.values())[:_MOST]
