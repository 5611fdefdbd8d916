"""The `school` program, and the one place where errors become messages and exit codes."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence

from school_actions.cli import arguments
from school_actions.core.errors import SchoolError

_SECONDS_TO_LEAVE = 4.5


def main(argv: Sequence[str] | None = None) -> int:
    # Imports and large states make many long-lived objects, which the default would scan again and again.
    gc.set_threshold(100_000)
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = arguments.parse(words)
    except SchoolError as error:
        return _fail(str(error), error.exit_code, "--json" in words)

    from school_actions.cli.output import Output
    from school_actions.host import interrupts

    out = Output(args.json)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        # A runner ends a cancelled job itself, and its disk goes with it, so there the checkpoint gets all the time.
        with interrupts.handled(None if os.environ.get("GITHUB_ACTIONS") else _SECONDS_TO_LEAVE):
            return int(importlib.import_module(f"school_actions.cli.{args.module}").run(args, out))
    except SchoolError as error:
        message, code = str(error), error.exit_code
    except OSError as error:
        message, code = f"{error}. Check the disk's free space and permissions, then run the command again.", 1
    except KeyboardInterrupt:
        message, code = "Interrupted. Run the same command again to carry on.", interrupts.EXIT
    finally:
        out.rest()
    return _fail(message, code, args.json)


def _fail(message: str, code: int, as_json: bool) -> int:
    from school_actions.cli.output import Output
    from school_actions.core.sanitise import Sanitiser
    from school_actions.core.text import for_log

    message = Sanitiser.from_environment(os.environ).text(message, personal=False)
    print(f"school: {for_log(message)}", file=sys.stderr)
    if as_json:
        Output(as_json=True).result({"error": message}, "")
    return code
