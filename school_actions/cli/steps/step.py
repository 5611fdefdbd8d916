"""One step of a job: its inputs, its keys, its outputs, and where the bookbag is."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from school_actions.cli.output import Output
from school_actions.core.errors import InputError
from school_actions.core.text import lenient
from school_actions.forge import runner
from school_actions.forge.choose import github_from
from school_actions.host.git import Git
from school_actions.runtime.packing import PREFIX

if TYPE_CHECKING:
    from school_actions.forge.base import Forge

_SHORTEST_KEY = 8  # masking a placeholder such as `1` would make the runner drop every output that holds it
_KEY = re.compile(r"(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(['\"]?)(.*)\2")


@dataclass(frozen=True)
class JobStep:
    repo: Path
    out: Output
    environ: Mapping[str, str] = field(repr=False)

    @classmethod
    def begin(cls, repo: Path, environ: Mapping[str, str], out: Output) -> Self:
        """The runner knows a secret of several lines only by its lines, so each key in it is masked here."""
        keys = parse_keys(environ.get("SCHOOL_KEYS", ""), out)
        for value in keys.values() if runner.in_actions(environ) else ():
            if len(value) >= _SHORTEST_KEY:
                out.command(runner.mask(value))
        return cls(repo, out, {**environ, **keys})

    def input(self, name: str) -> str:
        return self.environ.get(f"SCHOOL_INPUT_{name.upper()}", "").strip()

    def output(self, **values: object) -> None:
        runner.set_outputs(self.environ, {name.replace("_", "-"): value for name, value in values.items()})

    def note(self, level: runner.Level, message: str) -> None:
        self.out.command(runner.annotate(level, self._clean(message), title="school"))

    def summarise(self, markdown: str) -> None:
        runner.add_summary(self.environ, self._clean(markdown))

    @property
    def temp(self) -> Path:
        """Outside the checkout, so that nothing of ours can end up in a patch."""
        if not self.environ.get("RUNNER_TEMP"):
            raise InputError("`school stage` runs inside a job. On the command line, use `school run`.")
        return Path(self.environ["RUNNER_TEMP"])

    @property
    def bookbag(self) -> Path:
        return self.temp / PREFIX

    def forge(self) -> "Forge | None":
        """None only under act with no token. On a real runner, work on a local branch would vanish with the job."""
        if not (self.repo / ".git").exists() and self.repo == Path():
            raise InputError("The job has no checkout of the repository. Put actions/checkout before this action.")
        forge = github_from(self.environ, Git.open(self.repo))
        if forge is None and not runner.in_act(self.environ):
            raise InputError("The input `token` is empty. Leave it out to use the workflow's own token.")
        return forge

    def github(self) -> "Forge":
        if forge := self.forge():
            return forge
        raise InputError("This action needs a token. With none, use the root action or the reusable workflow.")

    def _clean(self, text: str) -> str:
        from school_actions.core.sanitise import Sanitiser

        return Sanitiser.from_environment(self.environ).text(text, personal=False)


def parse_keys(text: str, out: Output) -> dict[str, str]:
    """NAME=value lines, as in a .env file. A bad line is skipped, so that the model that lacks its key says so."""
    keys: dict[str, str] = {}
    for line in map(str.strip, lenient(os.fsencode(text)).splitlines()):
        if found := _KEY.fullmatch(line):
            keys |= {found[1]: found[3]} if found[3] else {}
        elif line and not line.startswith("#"):
            out.say("warning: a line of SCHOOL_KEYS is not NAME=value, or a key holds a line break. It was skipped.")
    return keys
