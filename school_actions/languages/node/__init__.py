"""JavaScript and TypeScript."""

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role, module_of

_GRAMMARS = {
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".cts", ".mts"), "typescript.language_typescript"),
    ".tsx": "typescript.language_tsx",
}
_SETTINGS = re.compile(
    r"\.mocharc.*|mocha\.opts|\.taprc|\.npmrc|\.borp\..*|(?:jest|vitest|ava)[.-](?:config|setup|workspace|preset).*"
    r"|setup-?[tT]ests?\..*|jasmine\.(?:json|m?js)|bunfig\.toml"
)
_OTHER_TOOLS = re.compile(r"\.(?!babelrc|swcrc|env).*|(?:eslint|prettier)\.config\..*")
_HELPERS = re.compile(
    r"(?i)(?:^|/)(?:_.*|(?:fixtures?|helpers?|support|utils?|common|setup|mocks?|data)(?:/.*|\.\w+))$"
)
_NAMED_A_TEST = re.compile(r"(?:[._-](?:test|spec)|^tests?(?:[._-].*)?)\.\w+$")
_IMPORT = re.compile(r"""\b(?:(?:require|import)\s*\(|from|import)\s*['"]([^'"\n]{1,300})['"]""")
_COMMENT = re.compile(r"(?m)^[ \t]*+(?://|/?\*(?!.*\*/)).*")


def _role(path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    if _SETTINGS.fullmatch(path.name):
        return "support"
    if general == "code" and _OTHER_TOOLS.fullmatch(path.name):
        return "docs"
    if general in ("test", "support") and path.suffix in _GRAMMARS:
        below = "/".join(path.parts[1:])
        helps = _HELPERS.search(below.removeprefix("__tests__/")) and not _NAMED_A_TEST.search(path.name)
        return "support" if helps or "__mocks__" in path.parts else "test"
    return general


def _imports(importer: str, text: str, target: str, paths: Collection[str]) -> bool:
    module = module_of(target)
    for written in _IMPORT.findall(_COMMENT.sub("", text)):
        # The ending may be left out, or be that of the compiled file.
        name = written if written.endswith((*_GRAMMARS, ".json")) else f"{written}/"
        if name.startswith(("./", "../")):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
            if module_of(f"{path}.js" if name.endswith("/") else path) == module:
                return True
        elif "/" in written:  # one bare word is a package from the registry
            parts = module_of(re.sub(r"/$", ".js", re.sub(r"^[@~#]/?", "", name)))
            if module[-len(parts) :] == parts:
                return True
    return False


def _new_test(model: str, mark: str) -> str:
    return f"{mark.replace('_', '-')}.{'spec' if '.spec.' in model else 'test'}{posixpath.splitext(model)[1]}"


PROFILE = Profile(
    name="node",
    title="Node",
    grammars=_GRAMMARS,
    markers=("package.json",),
    programs=r"node|npm|npx|pnpm|yarn|bunx?|ava|jasmine|jest|vitest|mocha|tape?",
    chance=r"new Date\(\)|hrtime|process\.pid",
    collected=r"(.*[._-](test|spec)|(.*/)?(test|tests|__tests__)/[^/]*)\.[cm]?[jt]sx?",
    new_test=_new_test,
    switched_off=r"(?m)^[ \t]*(?:(?:it|test|describe)\.(?:skip|todo)|x(?:it|test|describe))\(",
    role=_role,
    imports=_imports,
)
