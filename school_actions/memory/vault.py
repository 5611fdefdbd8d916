"""Changing the lessons on a draft, without ever undoing what a person did to them."""

from school_actions.core.files import Draft
from school_actions.core.records.memory import Register, Trace
from school_actions.memory import notes, store

_SIGHTINGS = 5


class Vault:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        register, broken = store.read_register(draft)
        broken += notes.read_all(draft, register)[1]
        self.reports = [store.set_aside(draft, file) for file in broken]
        aside = {file.path for file in broken}
        self._before = register
        self._traces = {path: trace for path, trace in register.lessons.items() if path not in aside}
        written = {path: draft.read(path) for path in self._traces}
        self._deleted = {*register.deleted, *(path for path, data in written.items() if data is None)}
        self._traces = {path: trace for path, trace in self._traces.items() if written[path] is not None}
        self._ours = {
            path for path, trace in self._traces.items() if trace.digest == store.digest(written[path] or b"")
        }

    def ours(self) -> dict[str, Trace]:
        """The lessons that no person has touched, and that the school may therefore change."""
        return {path: trace for path, trace in self._traces.items() if path in self._ours}

    def learn(self, trace: Trace) -> None:
        """Write a new lesson, or add to the one that says the same."""
        path = notes.path_of(trace)
        if path in self._ours:
            known = self._traces[path]
            new = trace.sightings[0]
            if any((each.task, each.attempt) == (new.task, new.attempt) for each in known.sightings):
                return
            sightings = sorted([new, *known.sightings], key=lambda each: each.at, reverse=True)[:_SIGHTINGS]
            touched = sorted({*known.touched, *trace.touched})
            self.keep(path, known.but(sightings=sightings, touched=touched, seen=known.seen + 1, clean_runs=0))
        elif path not in self._deleted and self._draft.read(path) is None:
            self.keep(path, trace)

    def keep(self, path: str, trace: Trace) -> None:
        self._draft.write(path, notes.write(trace))
        # Read back, since the draft sanitises what it is given.
        self._traces[path] = trace.but(digest=store.digest(self._draft.read(path) or b""))
        self._ours.add(path)

    def retire(self, path: str) -> None:
        self._draft.delete(path)
        del self._traces[path]
        self._ours.remove(path)

    def close(self) -> None:
        register = Register(lessons=dict(sorted(self._traces.items())), deleted=sorted(self._deleted))
        if register != self._before:
            self._draft.put(store.REGISTER, register)
