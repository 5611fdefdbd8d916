"""Trying the parser on outside source in a process that can be ended.

On some ambiguous text, such as `a<b,` repeated in TSX, tree-sitter takes quadratic time and cannot be interrupted.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping

from school_actions.host.process import own_module
from school_actions.languages.parsed import syntax

_HARMLESS = 8000  # bytes in all: even the worst text of this size is soon parsed


def stalls(files: Mapping[str, bytes], seconds: float) -> bool:
    """Whether parsing them takes more than this much processor time, which other load does not change."""
    parsed = {path: data for path, data in files.items() if syntax.grammar_of(path)}
    if sum(map(len, parsed.values())) <= _HARMLESS:
        return False
    program, env = own_module(__name__)
    done = subprocess.run(program, input=pickle.dumps((parsed, seconds)), env=env, capture_output=True, check=False)
    return done.returncode == -signal.SIGPROF


def _parse_all(files: Mapping[str, bytes], seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    for path, data in files.items():
        syntax.parse(path, data)


if __name__ == "__main__":
    _parse_all(*pickle.load(sys.stdin.buffer))
