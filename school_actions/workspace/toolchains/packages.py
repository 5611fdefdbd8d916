"""`verify.packages`: servers, programs and C libraries from conda-forge, for set-up and tests."""

from pathlib import Path

from school_actions.core.records.gate import Reason
from school_actions.host import places
from school_actions.sandbox.base import Mount
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.toolchains import conda

_SYSTEM_LIBRARIES = ("lib/*.so*", "lib64/*.so*", "lib/*-linux-gnu/*.so*")


def provide(ctx: RunContext) -> CommandEnv:
    """Return what puts the packages before compilers, the loader and PATH. Raises SetupFailed."""
    names = sorted(set(ctx.config.verify.packages))
    if not names:
        return CommandEnv()
    try:
        prefix = conda.install(ctx, names)
    except conda.NotFetched as error:
        message = f"verify.packages ({', '.join(names)}) could not be fetched from conda-forge: {error}"
        remedy = f"Use conda-forge's names in .github/school.yml, or name a mirror in {conda.CHANNEL}."
        raise SetupFailed(Reason(code="no-packages", message=message, remedy=remedy)) from error
    variables = {
        "CPATH": f"{prefix}/include",
        "LIBRARY_PATH": f"{prefix}/lib",
        "LD_RUN_PATH": f"{prefix}/lib",
        "LD_LIBRARY_PATH": str(_libraries_that_the_system_lacks(prefix)),
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
        "CMAKE_PREFIX_PATH": str(prefix),
    }
    return CommandEnv(variables, [f"{prefix}/bin", f"{prefix}/sbin"], [Mount(prefix, str(prefix))])


def _libraries_that_the_system_lacks(prefix: Path) -> Path:
    """Return a folder of links to them. With all of `lib`, the system's own programs would load the wrong ones."""
    folder = prefix / "loadable"
    with places.locked(prefix.with_name("loadable.lock")):
        if not folder.is_dir():
            system = {file.name for pattern in _SYSTEM_LIBRARIES for file in Path("/usr").glob(pattern)}
            with places.scratch(prefix) as scratch:
                (scratch / "links").mkdir()
                for library in prefix.glob("lib/*.so*"):
                    if library.name not in system and not library.name.startswith("libpython"):
                        (scratch / "links" / library.name).symlink_to(library)
                (scratch / "links").rename(folder)
    return folder
