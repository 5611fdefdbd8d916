"""YAML that people write, read within limits and with errors that name the line."""

import re
from typing import Any

import yaml

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.text import decode, one_line

_BOOLEAN = "tag:yaml.org,2002:bool"
_AS_TEXT = (_BOOLEAN, "tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")


class _Loader(yaml.SafeLoader):
    """As in workflow files, only true and false are booleans: `entire: off` is a word. Dates stay text."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in _AS_TEXT]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(_BOOLEAN, re.compile(r"^(?i:true|false)$"), list("tTfF"))


class Numeral(str):
    """What YAML 1.1 takes for a number that would be written otherwise: the version `3.10`, the mask `022`."""

    number: float


def _number(loader: _Loader, node: yaml.ScalarNode) -> float | Numeral:
    number = loader.construct_yaml_int(node) if node.tag.endswith("int") else loader.construct_yaml_float(node)
    if str(number) == node.value:
        return number
    numeral = Numeral(node.value)
    numeral.number = int(numeral) if numeral.isdecimal() else number  # a leading zero does not mean octal
    return numeral


_Loader.add_constructor("tag:yaml.org,2002:int", _number)
_Loader.add_constructor("tag:yaml.org,2002:float", _number)


def parse_yaml(data: bytes, name: str) -> Any:
    if len(data) > limits.CONFIG_BYTES:
        raise InputError(f"{name} is over the limit of {limits.CONFIG_BYTES // limits.KIB} KiB. Shorten it.")
    # Text pasted from a page or a chat is often indented with no-break spaces.
    text = re.sub("(?m)^[ \u00a0]+|(?<=:)\u00a0", lambda run: " " * len(run[0]), decode(data, name))
    text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    try:
        _measure(text, name)
        loader = _Loader(text)
        documents = []
        while loader.check_node():
            node = loader.get_node()
            _refuse_repeats(node, name)
            documents.append(loader.construct_document(node))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        fix = _remedy(str(error))
        raise InputError(f"{name}, line {line}: not valid YAML ({one_line(str(error.problem))}). {fix}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{name} is not valid YAML ({one_line(str(error))}). Correct or quote that value.") from error
    filled = [document for document in documents if document is not None]
    if len(filled) > 1:
        raise InputError(f"{name} holds several YAML documents. Remove the `---` between them.")
    return filled[0] if filled else None


def _remedy(problem: str) -> str:
    if "'\\t'" in problem:
        return "Indent with spaces, not tabs."
    if "alias" in problem or "cannot start any token" in problem:
        return "Put a value that starts with *, @, % or ` in quotes."
    return "Check its indentation and quotes."


def _measure(text: str, name: str) -> None:
    """Count depth and nodes, with aliases expanded, before anything is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise InputError(f"{name}: the alias *{event.anchor} is inside its own anchor. Write the value out.")
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor] = total - before
        elif isinstance(event, yaml.ScalarEvent):
            total += 1
        if len(open_nodes) > limits.YAML_DEPTH:
            raise InputError(f"{name} is nested deeper than the limit of {limits.YAML_DEPTH} levels. Flatten it.")
        if total > limits.YAML_NODES:
            raise InputError(f"{name} is over the limit of {limits.YAML_NODES} values, aliases expanded. Shorten it.")


def _refuse_repeats(node: yaml.Node | None, name: str) -> None:
    """Refuse two equal keys, of which PyYAML would silently keep the last."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item, name)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if isinstance(key.value, str) and key.value != "<<":
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{name}, line {line}: the key `{one_line(key.value)}` is there twice. Keep one.")
                seen.add(key.value)
            _refuse_repeats(value, name)
