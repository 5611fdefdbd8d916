"""Holding the fake to GitHub's own description of its API."""

import functools
import json
import re

import jsonschema

from scripts import tools

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


def _with_null(node):
    """jsonschema does not know OpenAPI's `nullable`."""
    return {"anyOf": [node, {"type": "null"}], "orNull": True} if node.pop("nullable", None) is True else node


@functools.cache
def _description():
    return json.loads(tools.openapi().read_bytes(), object_hook=_with_null)


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = _description()["components"][kind][name]
    return node


def _validate(schema, value):
    jsonschema.Draft4Validator({**schema, "components": _description()["components"]}).validate(value)


def _shapes(schema):
    """The plain schemas that a value of this one may have."""
    schema = _resolved(schema)
    if choices := schema.get("anyOf") or ("properties" not in schema and schema.get("oneOf")):
        return [shape for choice in choices for shape in _shapes(choice)]
    shapes = [schema]
    for part in schema.get("allOf", ()):
        shapes = [
            {
                "type": "object",
                "properties": shape.get("properties", {}) | other.get("properties", {}),
                "required": shape.get("required", []) + other.get("required", []),
            }
            for shape in shapes
            for other in _shapes(part)
        ]
    return shapes


def _blank(schema):
    shapes = _shapes(schema)
    if any(shape.get("type") == "null" for shape in shapes):
        return None
    shape = shapes[0]
    return shape["enum"][0] if "enum" in shape else _BLANKS.get(shape.get("type"), None if "type" not in shape else {})


def _knows(shape, value):
    known = shape.get("properties", {})
    return shape.get("type", "object") == "object" and all(
        key in known and (not isinstance(item, str) or item in known[key].get("enum", [item]))
        for key, item in value.items()
    )


def _completed(schema, value):
    """Add the required fields that a route left out. A field that GitHub does not have is an error."""
    if isinstance(value, list):
        items = next(shape["items"] for shape in _shapes(schema) if "items" in shape)
        return [_completed(items, item) for item in value]
    if not isinstance(value, dict):
        return value
    shapes = _shapes(schema)
    shape = next((shape for shape in shapes if _knows(shape, value)), None)
    if shape is None:
        unknown = set(value).difference(*(shape.get("properties", ()) for shape in shapes))
        raise jsonschema.ValidationError(f"GitHub has no such fields or values: {sorted(unknown) or value}")
    known = shape.get("properties", {})
    given = {key: _blank(known[key]) for key in shape.get("required", ()) if key in known and key not in value} | value
    undescribed = {key: None for key in shape.get("required", ()) if key not in known}  # a slip of the description
    return undescribed | {key: _completed(known[key], item) for key, item in given.items()}


def check_request(template, method, query, body):
    operation = _description()["paths"][template][method.lower()]
    parameters = {_resolved(parameter)["name"] for parameter in operation.get("parameters", ())}
    if unknown := set(query) - parameters:
        raise jsonschema.ValidationError(f"GitHub has no such parameters: {sorted(unknown)}")
    if body is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        _validate(schema, body)
        if unknown := set(body).difference(*(shape.get("properties", ()) for shape in _shapes(schema))):
            raise jsonschema.ValidationError(f"GitHub takes no such fields: {sorted(unknown)}")


def full_reply(template, method, status, body):
    reply = _resolved(_description()["paths"][template][method.lower()]["responses"][str(status)])
    if body is None:
        return None
    schema = reply["content"]["application/json"]["schema"]
    body = _completed(schema, body)
    _validate(schema, body)
    return body


def pattern(template):
    """A branch's or a ref's name may hold slashes."""
    return re.compile(
        re.sub(r"\{(\w+)\}", lambda m: f"(?P<{m[1]}>{'.+' if m[1] in ('branch', 'ref') else '[^/]+'})", template)
    )
