"""Workload identity: a short-lived key in exchange for the token with which GitHub vouches for a job."""

from collections.abc import Mapping
from typing import Any

from school_actions.core.config.models import Model
from school_actions.core.errors import SchoolError
from school_actions.gateway.endpoint import url_of
from school_actions.gateway.wires import OAUTH_BETA, at, parse

OPENAI_EXCHANGE = "https://auth.openai.com/oauth/token"
_AUDIENCES = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_SECONDS = 30


class NoIdentity(SchoolError):
    """The exchange failed. The message may quote the job's token."""


def job_token(model: Model, environ: Mapping[str, str]) -> str:
    """Ask GitHub for this job's OpenID Connect token."""
    assert model.identity
    url, bearer = environ.get("ACTIONS_ID_TOKEN_REQUEST_URL"), environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    if not (url and bearer):
        raise NoIdentity(
            "`identity` needs a GitHub job with `id-token: write`, which the reusable workflows never ask for. "
            'See "Workload identity" in docs/models.md.'
        )
    query = {"audience": model.identity.audience or _AUDIENCES[model.api]}
    return _ask("GitHub", "value", "GET", url, params=query, headers={"authorization": f"Bearer {bearer}"})


def exchange(model: Model, token: str) -> str:
    """Return the key that the provider gives for the job's token."""
    assert model.identity
    ids = model.identity.model_dump(exclude={"audience"}, exclude_none=True)
    if model.api == "openai":
        url, headers = OPENAI_EXCHANGE, {}
        grant = {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "subject_token": token,
        }
    else:
        url = url_of(model, "messages").rpartition("/messages")[0] + "/oauth/token"
        headers = {"anthropic-beta": f"{OAUTH_BETA},oidc-federation-2026-04-01"}
        grant = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": token}
    return _ask("The provider", "access_token", "POST", url, json=grant | ids, headers=headers)


def _ask(who: str, field: str, method: str, url: str, **options: Any) -> str:
    import requests  # slow to load, and most commands that read keys make no call

    try:
        reply = requests.request(method, url, timeout=_SECONDS, allow_redirects=False, **options)
    except requests.RequestException as error:
        raise NoIdentity(f"{who} could not be asked for a token ({type(error).__name__}). Try again.") from None
    if not isinstance(value := at(parse(reply.content), field), str):
        said = f"HTTP {reply.status_code}: {reply.text}"
        raise NoIdentity(f"{who} gave no token. Check `identity`, and the rule that trusts this repository. {said}")
    return value
