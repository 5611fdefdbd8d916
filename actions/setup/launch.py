"""Runs `school` from the action's own copy of the toolkit, which spares each job a build."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    from school_actions.cli.main import main

    sys.exit(main())
