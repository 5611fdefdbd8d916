from tests.audit.unplugs import replacing

UNPLUGS = {
    "fork-gets-no-key": replacing("loop.gating.plan.is_trusted", lambda subject: True),
    "push-erases-nothing": replacing("forge.branches._holds", lambda api, proposal, tip: False),
}
