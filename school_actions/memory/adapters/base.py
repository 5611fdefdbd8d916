"""What an adapter is given, and how it runs a tool on a throwaway copy of the code."""

import contextlib
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from school_actions.core.config.root import Config
from school_actions.core.errors import SchoolError
from school_actions.core.files import Files
from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.memory.query import Query
from school_actions.memory.structure.layer import Located
from school_actions.repo.trees import SYMLINK, Trees
from school_actions.sandbox.base import Job, Mount
from school_actions.sandbox.choose import open_sandbox

# A repository's own settings for these tools can name code for them to run.
_TOOL_SETTINGS = (".serena/", ".cocoindex_code/")


class Failed(SchoolError):
    pass


@dataclass(frozen=True)
class AdapterInput:
    trees: Trees
    config: Config
    state: Files
    query: Query
    located: Located
    environ: Mapping[str, str] = field(repr=False)

    def program(self, name: str) -> Path:
        if found := shutil.which(name, path=self.environ.get("PATH")):
            return Path(found).resolve()
        raise Failed(f"`{name}` is not on PATH")


def output_of(done: Finished) -> str:
    if done.ended == "timeout":
        raise Failed("it ran past memory.adapter_seconds")
    if not done.ok:
        raise Failed(f"it exited with {done.code}: {one_line((done.stderr.strip() or done.stdout)[-300:], 300)}")
    return done.stdout


@contextlib.contextmanager
def copy_of(request: AdapterInput, hidden: Sequence[str] = ()) -> Iterator[Path]:
    """Whatever a tool writes, it writes here, and never in the student's copy."""
    trees = request.trees
    tree = trees.without(request.query.tree, [*request.query.hidden, *hidden, *_TOOL_SETTINGS])
    links = [path for path, entry in trees.entries(tree).items() if entry.mode == SYMLINK]
    with places.scratch() as folder:
        trees.checkout(trees.compose(tree, dict.fromkeys(links)) if links else tree, folder)
        yield folder


def run_on(
    request: AdapterInput,
    copy: Path,
    programs: Sequence[Path],
    script: str,
    *,
    env: Mapping[str, str],
    stdin: bytes = b"",
    network: bool = False,
) -> str:
    """Run a shell script in the sandbox, since language servers run a project's code. No process outlives it."""
    sandbox = open_sandbox(request.config.sandbox, request.environ, request.trees.private_folders)
    inside = sandbox.place(copy, "/school/code")
    homes = dict.fromkeys(home for program in programs for home in _installation(program))
    mounts = [Mount(home, sandbox.place(home, str(home))) for home in homes]
    path = ":".join([*(str(program.parent) for program in programs), "/usr/local/bin:/usr/bin:/bin"])
    job = Job(
        argv=["sh", "-c", script],
        cwd=inside,
        seconds=request.config.memory.adapter_seconds,
        mounts=[*mounts, Mount(copy, inside, writable=True)],
        env={"PATH": path, **env},
        stdin=stdin,
        network=network,
    )
    return output_of(sandbox.run(job))


def _installation(program: Path) -> list[Path]:
    """A virtual environment with its Python, or else the one file: any other prefix may hold a person's data."""
    prefix = program.parent.parent
    if not (settings := prefix / "pyvenv.cfg").is_file():
        return [prefix if (prefix / "conda-meta").is_dir() else program]
    homes = re.findall(r"(?m)^home *= *(.+)/bin/?$", settings.read_text(errors="replace"))
    return [prefix, *(form for home in map(Path, homes) if home.is_dir() for form in (home, home.resolve()))]
