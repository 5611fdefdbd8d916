from tests.audit.unplugs import replacing

UNPLUGS = {
    "provider-runs-no-tool": replacing("gateway.hosted.client_tools_only", lambda body: body),
    "refusal-is-unscored": replacing("gateway.call.refusal_in", lambda reply: None),
    "overload-keeps-work": replacing("stages.dispatch._with_unfinished_work", lambda school, claim, order: order),
}
