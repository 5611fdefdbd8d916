"""A Slack-compatible webhook. Its address is a secret, so no message repeats it."""

from school_actions.forge.base import ForgeError

VARIABLE = "SCHOOL_WEBHOOK_URL"


def post(url: str, text: str) -> None:
    import requests

    # Slack reads <...> as links and mentions, and these three escapes are the only ones that it knows.
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    try:
        with requests.post(url, json={"text": escaped}, timeout=20, allow_redirects=False, stream=True) as reply:
            status = reply.status_code
    except (requests.RequestException, ValueError) as error:
        raise ForgeError(f"The webhook was not reached ({type(error).__name__}). Check {VARIABLE}.") from None
    if not 200 <= status < 300:
        raise ForgeError(f"The webhook answered {status}. Check {VARIABLE}.")
