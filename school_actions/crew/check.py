"""`school-check`: a student asks, from inside its copy, what the gate would say of its files.

The script writes the student's changes as a patch into the exchange, so that nothing outside the sandbox reads a
folder that is still being written. The answer comes back through a folder that the student cannot write.
"""

import contextlib
import logging
import re
import shlex
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from school_actions.agents.adapters.base import Launch
from school_actions.agents.exchange import Exchange
from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.crew import copy
from school_actions.crew.instructions import CHECKS
from school_actions.crew.session import StudentSession
from school_actions.host import places
from school_actions.sandbox.base import Mount, Sandbox
from school_actions.workspace.workspace import LIST_FORCED

NOT_CHECKED = 2  # the exit code where there is no advice
_REQUEST = "check-request"
_SCRIPT = """#!/bin/sh
request={request} tree={tree} answers={answers}
cd "$SCHOOL_COPY" && work=$(mktemp -d "$request.XXXXXX") || exit {not_checked}
trap 'rm -rf "$work"' EXIT
name=${{work##*.}}
{list_forced} >"$work/forced"
export GIT_INDEX_FILE="$work/index"
if ! {{ echo "$name" && git read-tree "$tree" && git add --all . &&
    git update-index -z --add --remove --stdin <"$work/forced" &&
    git diff-index --cached --patch --binary --full-index "$tree"; }} >"$work/patch"; then
    echo "school-check needs the git repository that your copy came with."
    exit {not_checked}
fi
until ln "$work/patch" "$request" 2>/dev/null; do sleep 1; done
until [ -f "$answers/$name" ]; do sleep 0.2; done
sed 1d "$answers/$name"
exit "$(sed 1q "$answers/$name")"
"""


class Checker:
    """Answers one request at a time, in the background, for as long as the student runs."""

    def __init__(self, session: StudentSession, exchange: Exchange, seen: str, mount: Mount) -> None:
        self._session, self._exchange, self._seen, self.mount = session, exchange, seen, mount
        self._pool, self._ended = ThreadPoolExecutor(1), threading.Event()
        self._pending: Future[None] | None = None
        self._answers: dict[str, tuple[int, str]] = {}  # by tree: asking again about the same files is free

    def on_path(self, launch: Launch) -> Launch:
        """Return the launch with the script on its PATH."""
        first = f'export PATH={shlex.quote(self.mount.target)}/bin:"$PATH" SCHOOL_COPY="$PWD"; exec "$@"'
        return replace(launch, argv=["sh", "-c", first, "school", *launch.argv])

    def poll(self) -> None:
        if self._pending and not self._pending.done():
            return
        path = self._exchange.folder / _REQUEST
        if (request := places.read_untrusted(path, limits.PATCH_BYTES)) is not None:
            path.unlink(missing_ok=True)
            self._pending = self._pool.submit(self._answer, request)

    def close(self) -> None:
        self._ended.set()
        self._pool.shutdown()

    def _answer(self, request: bytes) -> None:
        name, _, patch = request.partition(b"\n")
        if not re.fullmatch(rb"[A-Za-z0-9]{1,32}", name):
            return
        try:
            code, text = self._advice(patch)
        except Exception as error:  # the student is waiting, and no fault of a check may end a paid attempt
            if not isinstance(error, SchoolError):
                logging.getLogger(__name__).exception("school-check failed")
            code, text = NOT_CHECKED, "school-check could not read your changes. Run the tests yourself."
        partial = self.mount.source / ".partial"
        partial.write_bytes(f"{code}\n{self._session.sanitiser.text(text, personal=False)}\n".encode(errors="replace"))
        partial.replace(self.mount.source / "answers" / name.decode())

    def _advice(self, patch: bytes) -> tuple[int, str]:
        session, order = self._session, self._session.order
        if order.check is None:
            return NOT_CHECKED, "There is nothing to check: no gate will test this work."
        trees, kept_out = session.ctx.trees, [*session.hidden, *session.agent.set_aside]
        tree = copy.candidate(trees, order.start, self._seen, trees.apply(self._seen, patch), kept_out)
        if tree not in self._answers:
            if len(self._answers) >= CHECKS:
                return NOT_CHECKED, f"school-check has run {CHECKS} times, which is the limit. Run the tests yourself."
            self._answers[tree] = order.check(tree, self._ended.is_set)
        code, text = self._answers[tree]
        return code, f"{text}\nThis is advice, not a verdict. Checks left: {CHECKS - len(self._answers)}."


@contextlib.contextmanager
def serving(session: StudentSession, exchange: Exchange, seen: str, sandbox: Sandbox | None) -> Iterator[Checker]:
    """Offer the script to a student whose copy began as the tree `seen`, in a sandbox or (None) on the host."""
    with places.scratch(session.ctx.scratch, "check-") as folder:
        inside = sandbox.place(folder, "/school/check") if sandbox else str(folder)
        facts = {"request": exchange.path(_REQUEST), "tree": seen, "answers": f"{inside}/answers"}
        quoted = {key: shlex.quote(value) for key, value in facts.items()}
        script = _SCRIPT.format(not_checked=NOT_CHECKED, list_forced=LIST_FORCED, **quoted)
        for name in ("bin", "answers"):
            (folder / name).mkdir()
        Path(folder, "bin/school-check").write_text(script)
        Path(folder, "bin/school-check").chmod(0o755)
        with contextlib.closing(Checker(session, exchange, seen, Mount(folder, inside))) as checker:
            yield checker
