"""Write the files that are generated from the code: `python -m scripts.reference`. A test fails while one is stale."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from school_actions.audit.run import PROBES
from school_actions.cli import arguments
from school_actions.core.config.root import Config
from school_actions.core.reasons import CODES, KINDS

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(?s)(<!-- generated: ([\w-]+) -->\n).*?(<!-- /generated -->)")
Json = dict[str, Any]


def schema() -> dict[str, Any]:
    """Build the config's JSON Schema, for editors."""
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return draft | Config.model_json_schema() | {"title": ".github/school.yml"}


def config_keys(node: Json | None = None, path: str = "", root: Json | None = None) -> Iterator[tuple[str, Json]]:
    """Every key that holds a value, by its dotted path."""
    root = root or schema()
    for name, field in (node or root)["properties"].items():
        option = next((each for each in field.get("anyOf", ()) if "$ref" in each), field)
        named = option.get("additionalProperties")
        named = named if isinstance(named, dict) and "$ref" in named else None
        if reference := (named or option).get("$ref"):
            yield from config_keys(
                root["$defs"][reference.rsplit("/")[-1]], f"{path}{name}.{'*.' if named else ''}", root
            )
        else:
            yield f"{path}{name}", field


def commands() -> dict[str, argparse.ArgumentParser]:
    (choices,) = (action.choices for action in arguments.build()._actions if action.dest == "command")
    return {name: parser for name, parser in dict(choices).items() if parser.description}


def offer() -> list[str]:
    """All that users may rely on, a line each. A released line never goes away, and no permission is ever added."""
    lines = []
    for key, field in config_keys():
        lines += [f"config {key}", *(f"config {key} = {value}" for value in field.get("enum", ()))]
    for name, parser in commands().items():
        words = (action.option_strings[-1] if action.option_strings else action.metavar for action in parser._actions)
        lines += [f"school {name} {word}" for word in words if word != "--help"]
    for file in [ROOT / "action.yml", *sorted(ROOT.glob("actions/*/action.yml"))]:
        action, name = yaml.safe_load(file.read_text()), file.parent.relative_to(ROOT)
        if not action["description"].startswith("Internal."):
            lines += [
                f"action {name} {part[:-1]} {key}" for part in ("inputs", "outputs") for key in action.get(part, ())
            ]
    for file in sorted(ROOT.glob(".github/workflows/school-*.yml")):
        flow = yaml.safe_load(file.read_text())
        call = flow[True].get("workflow_call") or {}  # YAML reads the key `on` as true
        lines += [
            f"workflow {file.name} {p[:-1]} {key}" for p in ("inputs", "secrets", "outputs") for key in call.get(p, ())
        ]
        asked = [item for job in flow["jobs"].values() for item in job.get("permissions", {}).items()]
        most = dict(sorted(asked))  # `write` sorts after `read`
        lines += [f"workflow {file.name} permission {scope}: {level}" for scope, level in most.items()]
    return sorted(lines)


def _table(header: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])


def _config_table() -> str:
    rows = []
    for key, field in config_keys():
        choices = f" One of {', '.join(f'`{value}`' for value in field['enum'])}." if "enum" in field else ""
        default = "" if field.get("default") is None else f"`{json.dumps(field['default']).strip(chr(34))}`"
        rows.append([f"`{key}`", default, field.get("description", "") + choices])
    return _table(["Key", "Default", "Meaning"], rows)


def _command_table() -> str:
    rows = []
    for name, parser in commands().items():
        own = [action for action in parser._actions if action.dest not in ("help", "repo", "json")]
        flags = (f"`{' '.join(filter(None, [*a.option_strings, a.metavar]))}`: {a.help}" for a in own)
        rows.append(
            [f"`school {name}`", f"{parser.description[0].upper()}{parser.description[1:]}", "<br>".join(flags)]
        )
    return _table(["Command", "What it does", "Arguments"], rows)


def _probe_table() -> str:
    return _table(["Rule", "Probe", "Promise"], [[str(p.rule), f"`{p.id}`", p.promise] for p in PROBES])


def _reason_table() -> str:
    rows = []
    for code, each in CODES.items():
        marks = [each.verdict or "note", *(mark for mark in ("provable", "gaming") if getattr(each, mark))]
        evidence = KINDS[each.kind].title if each.kind else ""
        rows.append([f"`{code}`", ", ".join(marks), evidence, each.cause, each.remedy])
    return _table(["Code", "Verdict", "Evidence", "Cause", "Remedy"], rows)


# A page shows one of these between `<!-- generated: NAME -->` and `<!-- /generated -->`.
TABLES = {
    "config": _config_table,
    "commands": _command_table,
    "probes": _probe_table,
    "reasons": _reason_table,
}


def generated() -> dict[str, str]:
    """Return the text that each generated file, and each page with a generated table, should have."""
    files = {
        "config/school.schema.json": json.dumps(schema(), indent=2) + "\n",
        "tests/release/offer.txt": "\n".join(offer()) + "\n",
    }
    for page in sorted(ROOT.glob("docs/*.md")):
        text, blocks = BLOCK.subn(lambda block: f"{block[1]}{TABLES[block[2]]()}\n{block[3]}", page.read_text())
        if blocks:
            files[f"docs/{page.name}"] = text
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text)
