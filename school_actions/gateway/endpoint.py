"""From a base URL, as people write it, to the address of a call."""

import re
from typing import Literal
from urllib.parse import urlsplit, urlunsplit

from school_actions.core.config.models import Model

Wire = Literal["chat", "responses", "messages"]
PATHS: dict[Wire, str] = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
_VENDORS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com"}
_OLLAMA_PORT = 11434


def base_of(model: Model) -> str:
    return model.base_url or f"https://{_VENDORS[model.api]}"


def is_vendor(model: Model) -> bool:
    """Whether calls go to OpenAI or Anthropic itself: the only places that get the default keys."""
    parts = urlsplit(base_of(model))
    return (parts.scheme, parts.hostname, parts.port or 443) == ("https", _VENDORS[model.api], 443)


def url_of(model: Model, wire: Wire, query: str = "") -> str:
    parts = urlsplit(base_of(model))
    path = parts.path.rstrip("/")
    if pasted := next((end for end in PATHS.values() if path.endswith(end)), None):
        path = path.removesuffix(pasted)  # a whole endpoint is taken at its word, with or without a version
    elif parts.hostname == "openrouter.ai":
        path = "/api/v1"
    elif parts.port == _OLLAMA_PORT and path == "/api":
        path = "/v1"
    # Anthropic's clients always add the version. OpenAI's leave it to the URL, where it may stand anywhere.
    elif not re.search(r"/v1$" if model.api == "anthropic" else r"/v\d\w*(/|$)", path):
        path += "/v1"
    return urlunsplit(
        (parts.scheme, parts.netloc, path + PATHS[wire], "&".join(filter(None, [parts.query, query])), "")
    )


def wire_of(path: str) -> Wire | None:
    """The wire that a client's path asks for. Clients disagree on who adds `/v1`."""
    bare = re.sub(r"^(/+v1)*/+", "/", path).rstrip("/")
    return next((wire for wire, end in PATHS.items() if bare == end), None)
