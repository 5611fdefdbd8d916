"""CocoIndex: places in the code that are close to the issue in meaning."""

from pydantic import BaseModel

from school_actions.core.records.memory import Item
from school_actions.core.text import one_line
from school_actions.memory.adapters.base import AdapterInput, Failed, copy_of, run_on

_MOST = 4
_QUESTION = 1500
_SCRIPT = """
ccc init ${MODEL:+--litellm-model "openai/$MODEL"} >&2 </dev/null && ccc index >&2 &&
    ccc search --json --limit 10 -- "$QUESTION"
code=$?; ccc daemon stop >/dev/null 2>&1; exit $code
"""


class _Hit(BaseModel):
    file_path: str
    start_line: int
    content: str = ""
    score: float = 0


class _Answer(BaseModel):
    results: list[_Hit]


def ask(request: AdapterInput) -> list[Item]:
    config, issue = request.config, request.query.issue
    env = {
        "QUESTION": one_line(issue.text, _QUESTION),
        "COCOINDEX_DISABLE_USAGE_TRACKING": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or LiteLLM downloads its price list at import
    }
    if name := config.memory.embeddings:
        model = config.models.get(name)
        # A key would reach the tool, and what it spent would pass no meter.
        if not model or not model.base_url or model.key_env or model.key_command:
            raise Failed("memory.embeddings must name a model that has a base_url and needs no key")
        sensitive = (
            request.query.sensitive or config.sensitive.all or any(map(issue.has_label, config.sensitive.labels))
        )
        if sensitive and model.retention != "zero":
            raise Failed(f"the task is sensitive, and the model {name} is not zero-retention")
        base = model.base_url.rstrip("/").removesuffix("/v1") + "/v1"
        env |= {"MODEL": model.name, "OPENAI_API_BASE": base, "OPENAI_API_KEY": "not-needed"}
    with copy_of(request, config.hidden_from(name)) as copy:
        said = run_on(request, copy, [request.program("ccc")], _SCRIPT, env=env, network=True)
    best: dict[str, Item] = {}
    for hit in _Answer.model_validate_json(said).results:
        if hit.file_path in request.located.paths:
            place = f"{hit.file_path}:{hit.start_line}"
            opening = one_line(hit.content.strip().partition("\n")[0], 100)
            why = f"CocoIndex finds it close in meaning ({hit.score:.2f})"
            item = Item(source=place, text=f"{place} {opening} (close in meaning)", why=why, kind="cocoindex")
            best.setdefault(hit.file_path, item)
    return list(best.values())[:_MOST]
