from tests.audit.unplugs import replacing

UNPLUGS = {
    "waiting-starts-timer": replacing("runtime.timer.waits", lambda state, now: False),
    "fork-gets-no-key": replacing("loop.gating.plan.is_trusted", lambda subject: True),
    "push-erases-nothing": replacing("forge.branches._holds", lambda api, proposal, tip: False),
}
