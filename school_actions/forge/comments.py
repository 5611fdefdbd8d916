"""Our comments and reviews. Each starts with a marker, by which it is found again instead of being written twice."""

import re
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote

from school_actions.core.text import code
from school_actions.forge.api import Api, Rejected
from school_actions.forge.base import IssueGone, Remark
from school_actions.forge.shapes import Json, fit_body, is_bot, login_of, text_of

MARKER = "<!-- school:"
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def marker(key: str) -> str:
    return f"{MARKER}{quote(key, safe=':/')} -->"


class Comments:
    def __init__(self, api: Api) -> None:
        self._api = api

    def show(self, number: int, key: str, body: str, known: int | None) -> int:
        text = fit_body(f"{marker(key)}\n{body}")
        if known and self._edit(known, text):
            return known
        found = self._in_thread(number, key)
        if found and (found["body"] == text or self._edit(found["id"], text)):
            return int(found["id"])
        return self._add(number, key, text, but=found["id"] if found else None)

    def tell(self, number: int, key: str, body: str) -> None:
        if not self._in_thread(number, key):
            self._add(number, key, fit_body(f"{marker(key)}\n{body}"))

    def advise(self, number: int, commit: str, body: str, remarks: Sequence[Remark]) -> None:
        path, key = f"{self._api.repo}/pulls/{number}/reviews", f"review:{commit}"
        if self._find(path, key):
            return

        def post(inline: Sequence[Remark]) -> None:
            rest = [f"- {_place(remark)}{remark.body}" for remark in remarks if remark not in inline]
            review = {
                "commit_id": commit,
                "event": "COMMENT",
                "body": fit_body("\n".join([marker(key), body, "", *rest]).rstrip()),
                "comments": [
                    {"path": r.path, "line": r.line, "side": "RIGHT", "body": fit_body(f"{marker(key)}\n{r.body}")}
                    for r in inline
                ],
            }
            self._api.write("POST", path, review, lambda: self._find(path, key))

        inline = self._on_the_diff(number, remarks)
        try:
            post(inline)
        except Rejected as error:
            if error.status != 422 or not inline:
                raise
            post(())  # the diff changed under us, and one line that is off it voids the whole review

    def _on_the_diff(self, number: int, remarks: Sequence[Remark]) -> list[Remark]:
        placed = [(remark, remark.line) for remark in remarks if remark.path and remark.line]
        if not placed:
            return []
        hunks = {
            file["filename"]: [(int(start), int(size or 1)) for start, size in _HUNK.findall(file.get("patch") or "")]
            for file in self._api.pages(f"{self._api.repo}/pulls/{number}/files")
        }
        return [r for r, line in placed if any(start <= line < start + size for start, size in hunks.get(r.path, ()))]

    def _thread(self, number: int) -> str:
        return f"{self._api.repo}/issues/{number}/comments"

    def _in_thread(self, number: int, key: str) -> Json | None:
        try:
            return self._find(self._thread(number), key)
        except Rejected as error:
            if error.status in (404, 410):
                raise IssueGone(f"#{number} is gone, so nothing can be said there.") from error
            raise

    def _find(self, path: str, key: str, but: int | None = None) -> Json | None:
        """The newest with the marker. Any bot's counts, since a team may move from the workflow token to an App."""
        marked = [item for item in self._api.pages(path) if text_of(item, "body").startswith(marker(key))]
        ours = [item for item in marked if item["id"] != but and self._could_be_us(item["user"])]
        return ours[-1] if ours else None

    def _could_be_us(self, user: Json | None) -> bool:
        return is_bot(user) or (user is not None and login_of(user) == self._own_login)

    @cached_property
    def _own_login(self) -> str:
        """Empty unless the token is a person's."""
        return login_of(self._api.find("/user", absent=(403, 404)))

    def _edit(self, comment: int, text: str) -> bool:
        try:
            self._api.write("PATCH", f"{self._api.repo}/issues/comments/{comment}", {"body": text})
        except Rejected as error:
            if error.status not in (403, 404):
                raise
            return False
        return True

    def _add(self, number: int, key: str, text: str, but: int | None = None) -> int:
        path = self._thread(number)
        return int(self._api.write("POST", path, {"body": text}, lambda: self._find(path, key, but))["id"])


def _place(remark: Remark) -> str:
    return code(f"{remark.path}:{remark.line}" if remark.line else remark.path) + ": " if remark.path else ""
