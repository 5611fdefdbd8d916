"""Go."""

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role


def _role(path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    if "testdata" in path.parts:
        return "support"
    if path.name.endswith("_test.go"):
        return "test"
    if path.suffix != ".go":
        return general
    helpers = any(part.endswith(("testutil", "testutils", "testhelper", "testhelpers")) for part in path.parts[:-1])
    return "support" if helpers or general == "support" else "code"


def _imports(importer: str, text: str, target: str, paths: Collection[str]) -> bool:
    if not target.endswith(".go") or target.endswith("_test.go"):
        return False
    statements = re.findall(r"(?m)^import\s*+(?:\([^)]*+|.*)", text)
    return any(f'/{posixpath.dirname(target)}"' in statement for statement in statements)


PROFILE = Profile(
    name="go",
    title="Go",
    grammars={".go": "go"},
    markers=("go.mod", "go.work"),
    programs=r"go|gotestsum",
    chance=r"maphash|time\.Since",
    collected=r".*_test\.go",
    new_test=lambda model, mark: f"{mark}_test.go",
    role=_role,
    imports=_imports,
    folder_is_package=True,
    server=("go", "gopls"),
)
