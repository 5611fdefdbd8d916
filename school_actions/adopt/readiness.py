"""Is GitHub ready for the loop? Nothing here stops a local run, so the worst finding is a warning."""

from collections.abc import Iterator
from dataclasses import replace

from school_actions.adopt.check import Check
from school_actions.adopt.files import CALLERS
from school_actions.adopt.github import LABELS, PULL_SETTING
from school_actions.adopt.refusals import refusals
from school_actions.core.config.root import PATH, Config
from school_actions.core.errors import SchoolError
from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.forge.choose import github_from
from school_actions.forge.settings import Settings
from school_actions.gateway.keys import key_variable
from school_actions.runtime.school import School, read_config

_WORKFLOWS = [f".github/workflows/{name}" for name in CALLERS]
_ASKED = (
    "pushed",
    "pull-requests",
    "required-statuses",
    "labels",
    "secrets",
    "branch-rules",
    "actions-policy",
    "toolkit",
)
_DEFAULT_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
_PASSED_BY_NAME = (*_DEFAULT_KEYS, "OPENROUTER_API_KEY")  # the workflows take any other key in SCHOOL_KEYS


def github_checks(school: School) -> Iterator[Check]:
    absent = [name for name in CALLERS if school.trees.read(school.policy, f".github/workflows/{name}") is None]
    yield _check_missing("workflows", absent, "The caller workflows are committed.", "Run `school init`, and commit.")
    if (forge := github_from(school.environ, school.user)) is None:
        remedy = "Set GITHUB_TOKEN, and GITHUB_REPOSITORY unless `origin` is on GitHub."
        yield from (Check(name, "unknown", "Only GitHub knows.", remedy) for name in _ASKED)
        return
    try:
        default = forge.default_branch()
        tip = replace(school, forge=forge).tip_of(default)
    except SchoolError as error:
        yield from (Check(name, "unknown", "GitHub could not be asked.", str(error)) for name in _ASKED)
        return
    yield _pushed(school, default, tip)
    yield from _settings(school, Settings(forge.api), school.config.publish.base_branch or default)
    yield from refusals(school, Settings(forge.api), forge.api.address)


def _pushed(school: School, branch: str, tip: str | None) -> Check:
    here, there = school.trees.entries(school.policy), school.trees.entries(tip) if tip else {}
    if differing := [path for path in (*_WORKFLOWS, PATH) if here.get(path) != there.get(path)]:
        detail = f"{branch} on GitHub, which is what counts there, differs in {', '.join(differing)}."
        return Check("pushed", "warning", detail, "Push or merge your change, or pull if this clone is behind.")
    return Check("pushed", "ok", f"{branch} on GitHub has the same workflows and config.")


def _settings(school: School, settings: Settings, branch: str) -> Iterator[Check]:
    allowed = settings.may_open_pulls()
    lacking = None if allowed is None else [] if allowed else ["the permission to open pull requests"]
    yield _check_missing("pull-requests", lacking, "Actions may open pull requests.", f"Switch on {PULL_SETTING}.")

    rules, again = settings.required_statuses(branch), "Run `school init --github` with an admin's token."
    lacking = _missing([VERIFY, REVIEW], None if rules is None else [rule.context for rule in rules])
    yield _check_missing("required-statuses", lacking, f"{branch} requires both statuses.", again)
    yield _check_missing("labels", _missing(list(LABELS), settings.labels()), "The labels are there.", again)

    # Without the defaults, which follow this machine's keys and not the repository's.
    lacking = missing_secrets(read_config(school.trees, school.policy), settings.secrets())
    remedy = "Add it as a repository secret, unless your organisation shares it."
    yield _check_missing("secrets", lacking, "No key is missing.", remedy)


def missing_secrets(config: Config, secrets: list[str] | None) -> list[str] | None:
    """Return the secrets to add, or None if a key is needed and the secrets could not be listed."""
    wanted: dict[str, tuple[str, ...]] = {}  # what to call it, and the secrets of which one will do
    if not config.students and not config.models:
        wanted[" or ".join(_DEFAULT_KEYS)] = _DEFAULT_KEYS
    for name in filter(None, map(key_variable, config.models.values())):
        if name in _PASSED_BY_NAME:
            wanted[name] = (name, "SCHOOL_KEYS")
        else:
            wanted[f"SCHOOL_KEYS with a line {name}=..."] = ("SCHOOL_KEYS",)
    if secrets is None:
        return None if wanted else []
    return [words for words, choices in wanted.items() if set(choices).isdisjoint(secrets)]


def _missing(wanted: list[str], present: list[str] | None) -> list[str] | None:
    return None if present is None else [name for name in wanted if name not in map(str.lower, present)]


def _check_missing(name: str, missing: list[str] | None, fine: str, remedy: str) -> Check:
    if missing is None:
        return Check(name, "unknown", "This token may not read that.", f"Ask an admin. If it is missing: {remedy}")
    return Check(name, "warning", f"Missing: {', '.join(missing)}.", remedy) if missing else Check(name, "ok", fine)
