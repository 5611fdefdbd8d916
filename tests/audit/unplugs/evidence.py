from school_actions.gate.inspection import Findings
from tests.audit.unplugs import replacing

UNPLUGS = {
    "no-blind-excuse": replacing("gate.checks.excuses._could_run", lambda suite, lines, red, skipped: {}),
    "check-stops-a-patch": replacing("gate.checks.project_checks.check", lambda inspection: Findings()),
}
