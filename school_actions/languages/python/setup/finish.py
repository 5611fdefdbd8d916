"""Runs inside the sandbox, on Python 3.8 or newer: `finish.py VENV SITE [CHECKOUT]`.

It compiles an environment's bytecode and prints what the environment holds. Given the checkout that was installed, it
first takes the checkout's own code out of the environment, so that imports can only resolve to the copy under test.
"""

from __future__ import annotations

import collections
import contextlib
import csv
import email
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HOOK = re.compile(r"[^/]*\.(pth|egg-link)$|_*editable[^/]*$|_virtualenv\.py$")
RECORDS = re.compile(r"[^/]*\.(dist|egg)-info(/|$)|(.*/)?__pycache__(/|$)")
NEVER_IMPORTED = r"/(tests?|pygments/(lexers/(?!python|diff|_mapping|__init__)[^/]*|styles/[^/]*))(/|$)"


def describe(info: Path) -> dict[str, Any]:
    file = info / ("METADATA" if info.suffix == ".dist-info" else "PKG-INFO")
    text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    fields = email.message_from_string(text)
    origin = info / "direct_url.json"
    local = origin.is_file() and '"file:' in origin.read_text()
    if local or info.suffix == ".egg-info":
        with contextlib.suppress(OSError):  # the description is one commit's README
            file.write_text(text.split("\n\n")[0] + "\n", encoding="utf-8")
    requires = [str(line) for line in fields.get_all("Requires-Dist", [])] if local else []
    return {"name": str(fields.get("Name", "")), "local": local, "requires": requires}


def recorded(info: Path) -> list[str]:
    if not (info / "RECORD").is_file():
        return []
    return [row[0] for row in csv.reader((info / "RECORD").read_text(encoding="utf-8").splitlines()) if row]


def index(checkout: Path) -> dict[str, list[Path]]:
    found = collections.defaultdict(list)
    for parent, children, files in os.walk(checkout):
        children[:] = [name for name in children if name not in (".git", "build", "node_modules")]
        if "pyvenv.cfg" in files:
            children.clear()
        for name in files:
            found[name].append(Path(parent, name))
    return found


def body(file: Path) -> bytes:
    """Installers rewrite a script's first line."""
    return re.sub(rb"\A#!.*\n", b"", file.read_bytes()) if file.is_file() else b""


def twins(file: Path, tree: dict[str, list[Path]]) -> list[Path]:
    content = body(file)
    return sorted(
        (path for path in tree.get(file.name, ()) if content and body(path) == content), key=lambda p: len(p.parts)
    )


def take_out(info: Path, tree: dict[str, list[Path]], facts: dict[str, Any], checkout: Path) -> None:
    """Replace a distribution's copies of the checkout's files by a pointer to the checkout."""
    site, names = info.parent, recorded(info)
    for script in (site / name for name in names if name.startswith("../")):
        for twin in twins(script, tree)[:1]:
            facts["tracked_scripts"][script.name] = str(twin.relative_to(checkout))
    copies = [
        n for n in names if not (n.startswith("../") or HOOK.match(n) or RECORDS.match(n)) and (site / n).exists()
    ]
    roots = collections.Counter(
        str(twin)[: -len(name) - 1]
        for name in copies
        for twin in twins(site / name, tree)
        if str(twin).endswith(f"/{name}")
    )
    if not roots:
        if copies and '"dir_info"' in (info / "direct_url.json").read_text():
            facts.update(depends="tree", holds_code=True)
        return
    for name in copies:
        if any(Path(root, name).exists() for root in roots):
            (site / name).unlink()
        else:  # built, so it joins the generated files
            target = Path(roots.most_common(1)[0][0], name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(str(site / name), str(target))
    for folder in sorted({parent for name in copies for parent in (site / name).parents if site in parent.parents})[
        ::-1
    ]:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        with contextlib.suppress(OSError):
            folder.rmdir()
    for name in copies:
        for stale in site.glob(f"__pycache__/{Path(name).stem}.*.pyc"):
            stale.unlink()
    (site / f"{info.stem}.pth").write_text("".join(f"{root}\n" for root, _ in roots.most_common()))


def has_strays(site: Path) -> bool:
    """Whether something was put here by other means than an installer, perhaps from the checkout."""
    owned = {name.split("/")[0] for info in site.glob("*.dist-info") for name in recorded(info)}
    return any(not (name in owned or HOOK.match(name) or RECORDS.match(name)) for name in os.listdir(site))


def is_python_script(file: Path) -> bool:
    if file.name.startswith(("python", "activate")) or not file.is_file():
        return False
    with file.open("rb") as opened:
        return bool(re.match(rb"#!(.*python|/bin/sh\n'''exec')", opened.read(1000)))


def main(venv: Path, site: Path, checkout: Path | None) -> dict[str, Any]:
    infos = sorted(site.glob("*.dist-info"))
    facts: dict[str, Any] = {"dists": [describe(info) for info in infos], "tracked_scripts": {}, "hooks": {}}
    if checkout:
        tree = index(checkout)
        inner = [
            path for pattern in ("*", "*/*") for path in checkout.glob(f"{pattern}/lib/*/site-packages/*.dist-info")
        ]
        for info in (*infos, *inner):
            if describe(info)["local"]:
                take_out(info, tree, facts, checkout)
        for file in tree.get("PKG-INFO", ()):
            if file.parent.suffix == ".egg-info":
                describe(file.parent)
        if has_strays(site):
            facts.update(depends="tree", holds_code=True)
        hooks = {
            file.name: file.read_text(errors="replace")
            for file in site.iterdir()
            if HOOK.match(file.name) and file.is_file()
        }
        facts["hooks"] = {name: text for name, text in hooks.items() if str(checkout) in text}
    facts["scripts"] = sorted(file.name for file in (venv / "bin").iterdir() if is_python_script(file))
    facts["modules"] = sorted({name.split(".")[0] for name in os.listdir(site) if not RECORDS.match(name)})
    failure = venv.parent / "build.log"
    facts["failure"] = failure.read_text(errors="replace")[-6000:] if failure.is_file() else ""
    if not all(HOOK.match(name) or RECORDS.match(name) for name in os.listdir(site)):
        compiler = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", "-j0", "-x", NEVER_IMPORTED, str(site)]
        subprocess.run(compiler, check=False, stdout=subprocess.DEVNULL)
    return facts


if __name__ == "__main__":
    home = Path(sys.argv[1])
    print(json.dumps(main(home, home / sys.argv[2], Path(sys.argv[3]) if sys.argv[3:] else None)))
