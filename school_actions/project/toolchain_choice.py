"""Choosing the installation of a tool that a project's tests run on, and saying so where it is not the pinned one."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from school_actions.core.records.gate import Reason
from school_actions.languages.roles import role_of_path
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains import ci, conda
from school_actions.workspace.toolchains.installed import installed
from school_actions.workspace.toolchains.model import Pin, Range, Tool, Toolchain, Version, at_least, dotted

Fits = Callable[[Version], bool]


def choose(setup: SetUp, tool: Tool, *, follow_ci: bool = True) -> Toolchain:
    """Return the base's pin; else the newest that its CI tests; else any in its range. Raises SetupFailed.

    Both sides run on one toolchain, so a patch that raises the least version raises it for the base too.
    """
    supply, pin, allowed = Supply(setup, tool), tool.pin(setup.base), tool.range(setup.base)
    pins = [pin] if pin else ci.tested(setup.base, tool) if follow_ci else []
    raised = tool.range(setup.candidate) if setup.candidate else None
    chosen = _best(supply, pins, [allowed] if allowed else [])
    if chosen is None:
        raise _missing(supply, pin if pin and pin.binding else allowed)
    if raised and raised != allowed and not raised.allows(chosen.version):
        chosen = _best(supply, [each for each in pins if not each.binding], [raised]) or chosen
    if not pins and (guarded := _guarded(setup, tool)) and not guarded.allows(chosen.version):
        chosen = _best(supply, [], [guarded, *filter(None, [raised])]) or chosen
    runs_on = f"The tests ran on {tool.title} {dotted(chosen.version)}"
    if pins and not _is_pinned(pins[0], chosen):
        setup.note("toolchain-differs", f"{runs_on}, though {pins[0].origin} names {pins[0].text}.", supply.trouble)
    wanted = tool.pin(setup.candidate) if setup.candidate else None
    if wanted and wanted != pin and not _is_pinned(wanted, chosen):
        setup.note(
            "toolchain-differs", f"{runs_on}, as the base does; the patch's {wanted.origin} names {wanted.text}."
        )
    if raised and raised != allowed and not raised.allows(chosen.version):
        setup.note("toolchain-differs", f"{runs_on}, though the patch asks for {raised.text}.", supply.trouble)
    return chosen


def _guarded(setup: SetUp, tool: Tool) -> Range | None:
    """Return the versions on which the tests that the patch adds would run, if they are skipped on older ones."""
    base, candidate = setup.base, setup.candidate
    if not tool.guard or candidate is None:
        return None
    changed = [path for path, entry in candidate.files.items() if entry != base.files.get(path)]
    tests = [path for path in changed if role_of_path(path) == "test"]
    old, versions = dict(base.texts(tests)), [Version()]
    for path, text in candidate.texts(tests):
        added = Counter(re.findall(tool.guard, text)) - Counter(re.findall(tool.guard, old.get(path, "")))
        versions += [tuple(map(int, numbers)) for numbers in added]
    return at_least("The patch", max(versions))


def _best(supply: "Supply", pins: Sequence[Pin], ranges: Sequence[Range]) -> Toolchain | None:
    def in_range(version: Version) -> bool:
        return all(each.allows(version) for each in ranges)

    for pin in pins:
        # A pin file outranks the range, which is often only a wish. The versions of a matrix do not.
        found = supply.pinned(pin, (lambda version: True) if pin.binding else in_range)
        if found or pin.binding:
            return found
    if pins and pins[0].version and supply.tool.line > 1:
        # Scripts seldom survive a change of their tool's first number.
        major = pins[0].version[0]
        if found := supply.any(lambda version: version[0] == major and in_range(version)):
            return found
    return supply.any(in_range)


def _is_pinned(pin: Pin, toolchain: Toolchain) -> bool:
    if pin.channel:
        return toolchain.home is not None and bool(re.match(rf"{re.escape(pin.channel)}-\D", toolchain.home.name))
    return bool(pin.version) and _starts(toolchain.version, pin.version)


def _starts(version: Version, start: Version) -> bool:
    return (*version, 0, 0)[: len(start)] == start


class Supply:
    """Where installations come from: this machine, earlier downloads, and last conda-forge."""

    def __init__(self, setup: SetUp, tool: Tool) -> None:
        self.setup, self.tool = setup, tool
        self.trouble = ""  # why conda-forge could not help
        self._installed = installed(setup.ctx.environ, tool) if setup.ctx.sandbox.native else _in_image(setup, tool)

    def at_hand(self) -> Iterator[Toolchain]:
        """Yield this machine's installations. Each is started once at most, and only if it is reached."""
        self._installed, copy = itertools.tee(self._installed)
        return copy

    def pinned(self, pin: Pin, fits: Fits) -> Toolchain | None:
        """Return the very version, or else another of its release line."""
        if not pin.version:
            return next((each for each in self.at_hand() if _is_pinned(pin, each)), None)
        line = pin.version[: self.tool.line]
        exact = self.any(lambda version: _starts(version, pin.version) and fits(version))
        return exact or self.any(lambda version: _starts(version, line) and fits(version))

    def any(self, fits: Fits) -> Toolchain | None:
        ctx, tool = self.setup.ctx, self.tool
        if found := next((each for each in self.at_hand() if fits(each.version)), None):
            return found
        offered = list(filter(fits, conda.fetched(ctx, tool)))
        if self.trouble and not offered:
            return None
        try:
            offered = offered or list(filter(fits, conda.versions(ctx, tool)))
            return conda.fetch(ctx, tool, max(offered, key=self._rank)) if offered else None
        except conda.NotFetched as error:
            self.trouble = str(error)
            return None

    def _rank(self, version: Version) -> tuple[list[int], Version]:
        """Rank the lines by their nearness to the usual one, and the releases of a line by age."""
        return [-abs(have - usual) for have, usual in zip(version, self.tool.usual, strict=False)], version


def _in_image(setup: SetUp, tool: Tool) -> Iterator[Toolchain]:
    done = setup.run(tool.ask, CommandEnv(), online=False)
    if done.ok and (version := tool.read(done.stdout or done.stderr)):
        yield Toolchain(version, None)


def _missing(supply: Supply, wanted: Pin | Range | None) -> SetupFailed:
    title = supply.tool.title
    need = f"{wanted.origin} asks for {title} {wanted.text}" if wanted else f"The project needs {title}"
    have = ", ".join(dict.fromkeys(dotted(each.version) for each in supply.at_hand())) or "none"
    channel = f"could not supply it ({supply.trouble})" if supply.trouble else "has no such release"
    correct = f"Correct {wanted.origin}, install" if wanted else "Install"
    return SetupFailed(
        Reason(
            code="no-toolchain",
            message=f"{need}. This machine has {have}, and conda-forge {channel}.",
            remedy=f"{correct} it on the machine that runs the gate, or name a mirror in {conda.CHANNEL}.",
        )
    )
