from school_actions.core.records.work import Work
from tests.audit.unplugs import admission_without, both, replacing

UNPLUGS = {
    "prose-is-no-success": replacing("crew.ending.conclude", lambda *args: Work(ending="done")),
    "unreadable-hold-blocks": replacing("state.controls.read_hold", lambda state: None),
    "hold-stops-every-entry": admission_without(["start"], hold=None),
    "hold-stops-publishing": admission_without(["publish"], hold=None),
    "hold-mid-run": both(admission_without(["spend"], hold=None), replacing("audit.probes.stops._STOP_WITHIN", 1)),
    "outsider-does-nothing": admission_without(["command", "start"], authorised=True),
    "retries-end-in-hold": replacing("core.limits.ATTEMPTS_PER_STUDENT", 3),
    "held-task-notifies": replacing("core.progress.notify", lambda task, text: task),
    "notice-delivered": replacing("forge.webhook.post", lambda url, text: None),
}
