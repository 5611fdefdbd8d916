from tests.audit.unplugs import replacing, wrapping

UNPLUGS = {
    "cost-never-zero": replacing("gateway.prices.cost_of", lambda *args, **more: 0.0),
    "attempt-budget": replacing("gateway.budget.Budget.refusal", lambda self, sample: None),
    "daily-budget": wrapping("core.admission", "reserve", lambda real, limits, claims, *rest: real(limits, [], *rest)),
    "window": replacing("state.controls.close_window", lambda *args: None),
    "retention": replacing("core.config.root.Config.hidden_from_student", lambda self, student: []),
}
