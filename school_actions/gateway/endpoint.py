"""From a base URL, as people write it, to the address of a call and the header that carries its key."""

import re
from typing import Literal
from urllib.parse import SplitResult, quote, urlsplit, urlunsplit

from school_actions.core.config.models import Model

Wire = Literal["chat", "responses", "messages"]
PATHS: dict[Wire, str] = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
_VENDORS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com"}
_OLLAMA_PORT = 11434
_AZURE = (".azure.com", ".azure.us", ".azure.cn")
_DEPLOYMENTS = "/openai/deployments/"  # Azure's older addresses, which have their version in the query
_BEARER_HOSTS = (".api.anthropic.com", ".api.aws", ".amazonaws.com", ".googleapis.com", ".openrouter.ai")
_VERTEX = re.compile(r"(.*?)(/projects/[^/]+/locations/[^/]+)")


def base_of(model: Model) -> str:
    return model.base_url or f"https://{_VENDORS[model.api]}"


def is_vendor(model: Model) -> bool:
    """Whether calls go to OpenAI or Anthropic itself: the only places that get the default keys."""
    parts = urlsplit(base_of(model))
    return (parts.scheme, parts.hostname, parts.port or 443) == ("https", _VENDORS[model.api], 443)


def is_vertex(model: Model) -> bool:
    """Whether the model is Claude on Vertex AI, whose addresses name a project and a location."""
    return model.api == "anthropic" and _VERTEX.match(urlsplit(base_of(model)).path) is not None


def auth_of(model: Model, wire: Wire, key: str) -> list[str]:
    """Return the ways in which the key is sent: the config's, else that of the provider's own SDK."""
    host = urlsplit(base_of(model)).hostname or ""
    if model.auth:
        return [model.auth]
    if host.endswith(_AZURE) and not key.startswith("eyJ"):  # a JSON web token comes from Entra ID, and is a bearer
        if wire == "messages":
            return ["x-api-key"]
        return ["api-key" if _DEPLOYMENTS in base_of(model) else "bearer"]
    if wire != "messages" or is_vertex(model) or f".{host}".endswith(_BEARER_HOSTS + _AZURE):
        return ["bearer"]
    return ["x-api-key", "bearer"]  # other servers of the messages wire read one or the other


def url_of(model: Model, wire: Wire, query: str = "", *, stream: bool = False) -> str:
    parts = urlsplit(base_of(model))
    if wire == "messages" and is_vertex(model) and (project := _VERTEX.match(parts.path)):
        method = "streamRawPredict" if stream else "rawPredict"
        path = f"{project[1] or '/v1'}{project[2]}/publishers/anthropic/models/{quote(model.name, safe='@')}:{method}"
        return urlunsplit((parts.scheme, parts.netloc, path, parts.query, ""))
    path = _versioned_path(parts, model.api) + PATHS[wire]
    return urlunsplit((parts.scheme, parts.netloc, path, "&".join(filter(None, [parts.query, query])), ""))


def _versioned_path(parts: SplitResult, api: str) -> str:
    host, path = parts.hostname or "", parts.path.rstrip("/")
    for end in PATHS.values():
        if path.endswith(end):  # a whole endpoint is taken at its word, with or without a version
            return path.removesuffix(end)
    if _DEPLOYMENTS in path:
        return path
    if host == "openrouter.ai":
        return "/api/v1"
    if host == "generativelanguage.googleapis.com" and "openai" not in path:
        return "/v1beta/openai"
    if not path and (host.endswith(_AZURE) or host.startswith("bedrock-")):
        return f"/{api}/v1"
    if parts.port == _OLLAMA_PORT and path == "/api":
        return "/v1"
    # Anthropic's clients always add the version. OpenAI's leave it to the URL, where it may stand anywhere.
    return path if re.search(r"/v1$" if api == "anthropic" else r"/v\d\w*(/|$)", path) else f"{path}/v1"


def wire_of(path: str) -> Wire | None:
    """The wire that a client's path asks for. Clients disagree on who adds `/v1`, and Hermes is given a prefix."""
    bare = re.sub(r"^(/+v1)*/+", "/", path.removeprefix("/anthropic.com")).rstrip("/")
    return next((wire for wire, end in PATHS.items() if bare == end), None)
