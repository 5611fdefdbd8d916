"""The hosts that a patch's set-up may reach: those that the default branch names or uses, and the package indexes."""

import contextlib
import posixpath
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from school_actions.core.errors import InputError
from school_actions.core.reasons import listing
from school_actions.repo.source import Source
from school_actions.workspace.model import SetupFailed

_URL = re.compile(r"https?://(?:[^\s/'\"]*@)?(?:\[[0-9a-fA-F:]+\]|[\w.-]+)(?::\d+)?")
_LISTS = ("/*requirements*.txt", "/requirements/*.txt", "/.npmrc", "/.yarnrc*", "/.cargo/config*", "/Pipfile")
_COMMENT = re.compile(r"(?m)(^|\s)[#;].*")
# Where a manifest tells people about the project, and no tool downloads anything.
_DESCRIPTIVE = re.compile(
    r"(?i)urls|homepage|repository|documentation|description|bugs|funding|licen[sc]es?|authors?|contributors"
    r"|maintainers|\$schema|metadata|badges"
)
REFUSAL = "A patch's set-up may not reach {}. To allow a host, add it to verify.hosts on the default branch."
_LOOPBACK = ("localhost", "127.0.0.1")


@dataclass
class SetUpHosts:
    """Shared by all set-up of one environment. Hosts are `host:port`, or as `verify.hosts` takes them."""

    manifests: Sequence[str] = ()  # the names of every language's manifest
    named: set[str] = field(default_factory=set)
    used: list[str] = field(default_factory=list)  # by jobs that ran nothing of a patch's
    refused: list[str] = field(default_factory=list)  # to all other jobs
    unreachable: list[str] = field(default_factory=list)  # though such a job was allowed them
    failures: int = 0  # of jobs that had the network, and of their connections
    probes: list[Callable[[], object]] = field(default_factory=list)  # each asks an index, which adds to `used`
    _probing: threading.Lock = field(default_factory=threading.Lock)

    def allows(self, host: str, port: int) -> bool:
        """Tell whether a patch may reach a host. Before the first refusal, the probes find out what the indexes are."""
        if self._knows(host, port):
            return True
        with self._probing:
            while self.probes:
                self.probes.pop()()
        return self._knows(host, port)

    def _knows(self, host: str, port: int) -> bool:
        from school_actions.gateway.proxy import Hosts

        for entry in {*self.named, *self.used}:
            with contextlib.suppress(InputError):  # what is no host allows nothing
                if Hosts([entry]).allows(host, port):
                    return True
        return False

    @property
    def refusal(self) -> str:
        return REFUSAL.format(listing(sorted(set(self.refused)))) if self.refused else ""

    def explain(self, error: SetupFailed) -> SetupFailed:
        """Return the error with the hosts that were refused. If one that is allowed is down, no patch is to blame."""
        why = error.reason
        if self.refused:
            return SetupFailed(why.but(message=f"{why.message} {self.refusal}"), error.blame)
        if self.unreachable and error.blame == "patch":
            message = f"Set-up could not reach {listing(sorted(set(self.unreachable)))}."
            return SetupFailed(why.but(code="setup-failed", message=message, remedy="Try again when it answers."))
        return error

    def name(self, texts: Iterable[str]) -> None:
        """Allow the host of every URL in these texts."""
        for url in (url for text in texts for url in _URL.findall(text)):
            self.named.add(urlsplit(url).netloc.rpartition("@")[2].lower())

    def name_those_of(self, policy: Source) -> None:
        """Allow the hosts from which a project's manifests and lists of dependencies say to download."""
        for name in policy.matching(*_LISTS, *(f"/{manifest}" for manifest in self.manifests)):
            ending = posixpath.splitext(name)[1]
            if ending in (".toml", ".json"):
                self.name(_strings(policy.toml(name) if ending == ".toml" else policy.json(name)))
            elif name not in self.manifests:
                self.name([_COMMENT.sub("", policy.text(name))])

    def loopback_ports(self) -> list[int]:
        """List the ports of named hosts on this machine, for which Go and Java would ask no proxy."""
        parts = (entry.partition(":") for entry in self.named)
        return sorted({int(port) for host, _, port in parts if host in _LOOPBACK and port.isdecimal()})


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from _strings(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            if not _DESCRIPTIVE.fullmatch(key):
                yield from _strings(value)
