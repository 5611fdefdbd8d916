"""What a route of the fake is."""

from dataclasses import dataclass

from tests.support.github import openapi
from tests.support.github.hub import Token

REPO = "/repos/{owner}/{repo}"


class Refusal(Exception):
    def __init__(self, status, message, errors=()):
        self.status, self.body = status, {"message": message} | ({"errors": list(errors)} if errors else {})


def invalid(message, code="custom"):
    return Refusal(422, "Validation Failed", [{"code": code} | ({"message": message} if message else {})])


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


@dataclass
class Request:
    token: Token
    query: dict
    body: dict | None

    def needs(self, scope, level):
        if not self.token.may(scope, level):
            raise Refusal(403, "Resource not accessible by integration")


class Routes(list):
    def __call__(self, method, template, scope, status=200):
        """`template` is spelt as in the OpenAPI description. A GET needs `scope` to read, all else to write."""

        def register(handler):
            self.append((method, template, openapi.pattern(template), scope, status, handler))
            return handler

        return register
