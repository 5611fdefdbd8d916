"""Outside tools: CocoIndex and Serena as the real programs, Engram as a fake of its command line."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from uv import find_uv_bin

from school_actions.host import places
from scripts import tools
from tests.conftest import TOOLS
from tests.memory.parts import PROJECT, fixed, texts
from tests.support.repos import git, write

ISSUE = "mean() rounds down"
ENGRAM = f"""#!{sys.executable}
import json, os, pathlib, sys
verb, *rest = sys.argv[1:]
assert "A_TOKEN" not in os.environ
store = pathlib.Path(os.environ["ENGRAM_DATA_DIR"], "store.json")
notes = json.loads(store.read_text())
if verb == "save":
    flags = dict(zip(rest[2::2], rest[3::2]))
    notes[flags["--topic"]] = [rest[0], rest[1], flags["--type"]]
    store.write_text(json.dumps(notes))
    print(f'Memory saved: #{{len(notes)}} "{{rest[0]}}" ({{flags["--type"]}})')
    sys.exit()
if not notes:
    sys.exit("engram: unknown project: " + rest[-1])
found = [(n, note) for n, note in enumerate(notes.values(), 1) if all(w in " ".join(note) for w in rest[0].split())]
print(f"Found {{len(found)}} memories:\\n" if found else f'No memories found for: "{{rest[0]}}"')
for at, (n, (title, text, kind)) in enumerate(found, 1):
    print(f"[{{at}}] #{{n}} ({{kind}}) \\u2014 {{title}}\\n    {{text[:300]}}")
    print("    2026-01-01 | project: p | scope: project\\n")
"""


def on_path(folder, **more):
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "A_TOKEN": "own-value-123", **more}


def using(adapter, **more):
    return {"memory": {"adapters": [adapter], **more}}


def of_kind(context, kind):
    assert context.notes == []
    return [item.text for item in context.layers.structural + context.layers.archival if item.kind == kind]


def test_engram_gets_its_first_note_of_a_project_that_it_does_not_know(exchange, tmp_path):
    write(tmp_path, {"bin/engram": ENGRAM, "store.json": "{}"})
    here, environ = exchange(PROJECT), on_path(tmp_path / "bin", ENGRAM_DATA_DIR=str(tmp_path))
    here.state.sleep(fixed(1))
    assert of_kind(here.recall(ISSUE, using("engram"), environ, task="issue-2"), "engram") == []
    assert list(json.loads((tmp_path / "store.json").read_text())) == [here.state.lessons()[0].path]


def test_engram_is_read_and_written(exchange, tmp_path):
    notes = {"a": ["Rounding", "mean rounds to even", "decision"], "b": ["Keys", "calc.py reads vault/k", "note"]}
    write(tmp_path, {"bin/engram": ENGRAM, "store.json": json.dumps(notes)})
    here, environ = exchange(PROJECT), on_path(tmp_path / "bin", ENGRAM_DATA_DIR=str(tmp_path))
    here.state.sleep(fixed(1))
    for _ in range(2):  # the second time, Engram holds our own lesson too
        context = here.recall(ISSUE, using("engram"), environ, task="issue-2", hidden=["vault/**"])
        assert of_kind(context, "engram") == ["Rounding: mean rounds to even"]
    assert list(json.loads((tmp_path / "store.json").read_text())) == ["a", "b", here.state.lessons()[0].path]
    assert of_kind(here.recall(ISSUE, using("engram"), environ, amnesia=True), "engram") == []


@pytest.mark.parametrize(
    ("adapter", "script", "said"),
    [
        ("serena", None, "`serena` is not on PATH"),
        ("serena", "echo no licence >&2; exit 3", "exited with 3: no licence"),
        ("cocoindex", "echo '{]'", "could not be read"),
        ("cocoindex", "exec sleep 60", "adapter_seconds"),
        ("engram", "exec sleep 60", "adapter_seconds"),
    ],
)
def test_a_failure_is_reported_and_the_built_in_layer_serves(exchange, tmp_path, adapter, script, said):
    names = ["jedi-language-server", "ccc", "engram", "serena"] if script else []
    write(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{script}\n" for name in names})
    environ = on_path(tmp_path / "bin") if script else {"PATH": str(tmp_path)}
    context = exchange(PROJECT).recall(
        ISSUE, using(adapter, adapter_seconds=0.5 if "sleep" in str(script) else 60), environ
    )
    assert said in context.notes[0] and adapter in context.notes[0]
    assert "calc.py:5" in texts(context, "structural")


def test_a_tool_gets_a_throwaway_copy_without_secrets_or_hidden_files(exchange, tmp_path):
    write(tmp_path, {"bin/ccc": '#!/bin/sh\necho x > calc.py; echo "$A_TOKEN|" $(ls -A) >&2; exit 1\n'})
    here = exchange({"calc.py": "mean = 1\n", "vault/k": "k", ".cocoindex_code/settings.yml": "chunkers: []"})
    context = here.recall(ISSUE, using("cocoindex"), on_path(tmp_path / "bin"), hidden=["vault/**"])
    assert "exited with 1: | calc.py. " in context.notes[0]
    assert git(here.repo, "status", "--short") == ""


@pytest.mark.parametrize(
    ("model", "sensitive", "said"), [({"key_env": "A_TOKEN"}, False, "needs no key"), ({}, True, "not zero-retention")]
)
def test_embeddings_get_no_key_and_no_sensitive_task(exchange, model, sensitive, said):
    models = {"e": {"name": "e", "base_url": "http://embeddings.invalid", **model}}
    config = {**using("cocoindex", embeddings="e"), "models": models}
    assert said in exchange(PROJECT).recall(ISSUE, config, {"PATH": ""}, sensitive=sensitive).notes[0]


def installed(*requirements):
    """The `bin` of a virtual environment under .tools/, on a Python whose sqlite3 can load extensions."""
    folder = TOOLS / requirements[0].replace("==", "-")
    with places.locked(TOOLS / f"{folder.name}.lock"):
        if not (folder / ".complete").exists():
            able = hasattr(sqlite3.Connection, "enable_load_extension")
            python = sys.executable if able else tools.conda("python=3.12") / "bin/python"
            tools.say(f"Installing {requirements[0]} into .tools/{folder.name}")
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run([find_uv_bin(), "venv", "-q", "-p", python, folder], check=True)
            install = [find_uv_bin(), "pip", "install", "-q", "--compile-bytecode", "-p", folder]
            subprocess.run([*install, *requirements], check=True)
            (folder / ".complete").touch()
    return folder / "bin"


class Embeddings(BaseHTTPRequestHandler):
    """A model that knows one thing: `average` means `mean`."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        asked = [asked] if isinstance(asked, str) else asked
        self.server.seen += [*asked, str(self.headers)]
        vectors = [[1.0, 0.0] if "average" in text or "mean" in text else [0.0, 1.0] for text in asked]
        data = [{"object": "embedding", "index": at, "embedding": each} for at, each in enumerate(vectors)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        body = json.dumps({"object": "list", "model": "bags", "data": data, "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_the_real_cocoindex_finds_what_shares_no_word(exchange):
    environ = on_path(installed("cocoindex-code==0.2.42"))
    here = exchange({"a.py": PROJECT["calc.py"], "b.py": PROJECT["greet.py"], "vault/k.py": "HIDDEN = 'mean'\n"})
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        models = {"e": {"name": "bags", "base_url": f"http://127.0.0.1:{server.server_port}"}}
        config = {**using("cocoindex", embeddings="e", adapter_seconds=500), "models": models}
        try:
            context = here.recall("average", {**config, "sensitive": {"paths": ["vault/**"]}}, environ)
        finally:
            server.shutdown()
    assert of_kind(context, "cocoindex")[0].startswith("a.py:1 ")
    assert not any("HIDDEN" in text or environ["A_TOKEN"] in text for text in server.seen)
    assert git(here.repo, "status", "--short", "--ignored") == ""


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_the_real_serena_finds_who_uses_a_symbol(exchange):
    environ = on_path(installed("serena-agent==2.1.0", "jedi-language-server"))
    here = exchange({**PROJECT, "report.py": "import calc\n\n\ndef summary(rows):\n    return calc.mean(rows)\n"})
    context = here.recall(ISSUE, using("serena", adapter_seconds=500), environ)
    found = of_kind(context, "serena")[0]
    assert found.startswith("mean (calc.py:5) is used by: ") and "report.py:4 summary" in found
    assert git(here.repo, "status", "--short", "--ignored") == ""
