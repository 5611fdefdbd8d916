"""Which tasks are sensitive."""

import re
from collections.abc import Iterable

from school_actions.core import globs
from school_actions.core.config.policy import Sensitive
from school_actions.core.records.issue import Issue


def is_sensitive(rules: Sensitive, issue: Issue, more: str = "", files: Iterable[str] = ()) -> bool:
    """Whether the rules cover an issue. Among the repository's `files`, one named without its folder is seen too."""
    if rules.all or any(issue.has_label(label) for label in rules.labels):
        return True
    if not rules.paths:
        return False
    text = f"{issue.text}\n{more}".replace("\\", "/")
    words = {word.rstrip(".") for word in re.findall(r"[\w./@+-]+", text) if len(word) < 500}
    named = {"/".join(word.split("/")[cut:]) for word in words for cut in range(min(word.count("/"), 20) + 1)}
    if any(globs.matches(word, rules.paths) for word in named if "/" in word or "." in word):
        return True
    paths = list(files)
    hidden = {path for path in paths if globs.matches(path, rules.paths)}
    open_names = {path.rpartition("/")[2] for path in paths if path not in hidden}
    own_names = {name for path in hidden if "." in (name := path.rpartition("/")[2])} - open_names
    return bool(own_names & named) or any("/" in path and path in text for path in hidden)
