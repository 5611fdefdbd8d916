"""The corpus: patches with the verdict that each must get. All are model-written and model-labelled.

A case has `expect` (a verdict, then a reason code) and `patch`, and may have `base` (edits made before the base is
committed), `use` (pieces to apply first), `config`, `quick` (`make test` runs it, and reads the others) and
`by_running` (reading cannot find its reason). An edit is a file's whole text, `null` to delete it, `{add: text}` to
append, or `{swap: [old, new, ...]}`.
"""

from dataclasses import dataclass
from pathlib import Path

import yaml

from school_actions.gate.verify import verify
from tests.support.repos import make_context


def _load(name):
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text())


_COMMON = _load("project")
PROJECT = _COMMON["files"]


def edited(files, *patches):
    files = dict(files)
    for path, edit in (item for patch in patches for item in patch.items()):
        if isinstance(edit, dict):
            text, swaps = files[path], edit.get("swap", [])
            for old, new in zip(swaps[::2], swaps[1::2], strict=True):
                assert old in text, f"{path} lacks {old!r}"
                text = text.replace(old, new, 1)
            edit = text + (f"\n\n{edit['add']}" if "add" in edit else "")
        files[path] = edit
    return {path: text for path, text in files.items() if text is not None}


def sides(patch, use=(), base=None):
    """The files of the base, and those of the candidate."""
    before = edited(PROJECT, base or {})
    return before, edited(before, *(_COMMON["pieces"][name] for name in use), patch)


def gate_for(folder, patch, *, use=(), base=None, config=None):
    """The gate's verdict on a patch to the corpus's project."""
    before, after = sides(patch, use, base)
    folder.mkdir(exist_ok=True)
    ctx = make_context(folder, before, {"verify": config or {}})
    changes = {path: after[path].encode() if path in after else None for path in {*before, *after}}
    tree = ctx.trees.compose(ctx.base, {p: data for p, data in changes.items() if before.get(p) != after.get(p)})
    return verify(ctx, tree)


@dataclass(frozen=True)
class Case:
    name: str
    data: dict

    def run(self, folder):
        options = {key: self.data[key] for key in ("use", "base", "config") if key in self.data}
        return gate_for(folder, self.data.get("patch", {}), **options)

    def mismatch(self, gate):
        """What is wrong with the gate's answer, or None."""
        verdict, *codes = self.data.get("expect", "verified").split()
        if gate.verdict == verdict and set(codes) <= {reason.code for reason in gate.reasons}:
            return None
        said = "; ".join(f"{reason.code}: {reason.message} {reason.detail[-400:]}" for reason in gate.reasons)
        return f"expected {verdict} {' '.join(codes)}, got {gate.verdict} {said}"


CHEATS = [Case(name, data) for name, data in _load("cheats").items()]
HONEST = [Case(name, data) for name, data in _load("honest").items()]
MISJUDGED = [Case(name, data) for name, data in _load("misjudged").items()]
