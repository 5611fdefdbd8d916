import sys

from school_actions.cli.main import main

sys.exit(main())
