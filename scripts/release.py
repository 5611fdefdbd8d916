"""Pinning every reference to this repository's own actions and workflows to one exact tag.

    python -m scripts.release v1.2.3

A workflow names its sibling actions by ref, so without this a user who pins the workflow would still run whatever
`v1` points at. It only rewrites files; committing and tagging are left to the person who releases.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_FILES = ("action.yml", "actions/*/action.yml", ".github/workflows/*.yml", "config/workflows/*.yml")
_SIBLING = re.compile(r"""(?m)^([ \t-]*uses:\s*["']?school-core/loop(?:/[\w./-]+)?)@[\w./-]+""")
_TAG = re.compile(r"v\d+\.\d+\.\d+(?:(?:a|b|rc)\d+)?")


def pin(root: Path, tag: str) -> list[Path]:
    """Returns the files that changed."""
    if not _TAG.fullmatch(tag):
        raise SystemExit(f"{tag!r} is not an exact tag. Give one such as v1.2.3.")
    if f'__version__ = "{tag[1:]}"' not in (root / "school_actions/__init__.py").read_text(encoding="utf-8"):
        raise SystemExit(f"__version__ in school_actions/__init__.py is not {tag[1:]}. Set it first.")
    changed = []
    for path in sorted(path for pattern in _FILES for path in root.glob(pattern)):
        text = path.read_bytes().decode()
        if (pinned := _SIBLING.sub(rf"\1@{tag}", text)) != text:
            path.write_bytes(pinned.encode())
            changed.append(path.relative_to(root))
    return changed


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        raise SystemExit("Usage: python -m scripts.release vX.Y.Z")
    changed = pin(ROOT, tag := arguments[0])
    print(*changed, sep="\n")
    print(f"Pinned {len(changed)} files to {tag}. Commit them off the default branch, and tag that commit {tag}.")


if __name__ == "__main__":
    main(sys.argv[1:])
