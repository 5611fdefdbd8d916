from tests.audit.unplugs import replacing

UNPLUGS = {
    "closed-issue-costs-nothing": replacing("runtime.starting_point.was_closed", lambda school, request, task: False),
    "dead-dispatch-tells": replacing("loop.starting._DISPATCHES", 99),
}
