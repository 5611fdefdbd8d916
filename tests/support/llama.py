"""A real model on loopback: llama.cpp from conda-forge, serving SmolLM2-135M-Instruct."""

import contextlib
import os
import re
import subprocess
import time
import urllib.request
from pathlib import Path

from school_actions.agents.install import Package, install
from school_actions.host import places
from scripts.tools import TOOLS, conda, say

_CONVERTER = Package("gguf", "pypi", ["gguf==0.19.0", "huggingface-hub==2.8.0"])


def _weights():
    target = TOOLS / "models/SmolLM2-135M-Instruct.gguf"
    with places.locked(target.with_suffix(".lock")):
        if not target.exists():
            python = install(_CONVERTER, os.environ, say).program
            say(f"Downloading SmolLM2-135M-Instruct into {target.parent}")
            with places.scratch(target.parent) as folder:
                subprocess.run([python, "-I", Path(__file__).with_name("smol_gguf.py"), folder / "model"], check=True)
                (folder / "model").replace(target)
    return target


class Llama:
    def __init__(self, url):
        self.url, self.environ = url, {}

    def model(self):
        return {"name": "smol", "base_url": f"{self.url}/v1", "price": {"input": 1, "cache_read": 1, "output": 2}}

    def generated(self):
        """The server's own count of the tokens that it has written."""
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self.url}/metrics", timeout=30
        ) as reply:
            return int(re.search(r"(?m)^llamacpp:tokens_predicted_total (\d+)", reply.read().decode())[1])


@contextlib.contextmanager
def serve(log):
    program = conda("llama.cpp ==9222 cpu*") / "bin/llama-server"
    options = [
        "--ctx-size",
        "8192",
        "--parallel",
        "1",
        "--n-predict",
        "64",
        "--temp",
        "0",
        "--threads",
        "2",
        "--metrics",
    ]
    command = [program, "--model", _weights(), "--host", "127.0.0.1", "--port", "0", "--jinja", *options]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not (ready := re.search(r"server is listening on (http://\S+)", log.read_text(errors="replace"))):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")[-3000:]
                time.sleep(0.1)
            yield Llama(ready[1])
        finally:
            server.kill()
