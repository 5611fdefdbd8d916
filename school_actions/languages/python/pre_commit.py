"""pre-commit's hooks, installed by pre-commit itself from the base's config."""

import re
import shlex

from school_actions.core.errors import InputError
from school_actions.core.yaml_input import parse_yaml
from school_actions.languages.python.programs import install_packages
from school_actions.languages.python.setup.tools import find_tools
from school_actions.repo.source import Source, dig, strings
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.setup import SetUp

CONFIG = ".pre-commit-config.yaml"
# They look at the branch, or run the tests once more.
_NOT_CHECKS = re.compile(r"no-commit-to-branch|(?:run-)?(?:py|unit)?-?tests?(?:-check)?")
_INSTALL = f"git init -q hooks && cd hooks && cat > {CONFIG} && exec {{python}} -m pre_commit install-hooks"


def hooks_of(source: Source) -> list[str]:
    """Return the ids of the hooks that run on a commit."""
    try:
        config = parse_yaml(source.text(CONFIG).encode(), CONFIG)
    except InputError:  # pre-commit cannot read it either
        return []
    repos, found = dig(config, "repos"), []
    for listed in (dig(repo, "hooks") for repo in (repos if isinstance(repos, list) else ())):
        for hook in listed if isinstance(listed, list) else ():
            name, stages = str(dig(hook, "id")), strings(hook, "stages") or strings(config, "default_stages")
            on_commit = not stages or {"commit", "pre-commit"}.intersection(stages)
            if on_commit and re.fullmatch(r"\w[\w.-]*", name) and not _NOT_CHECKS.fullmatch(name):
                found.append(name)
    return list(dict.fromkeys(found))


def install(setup: SetUp, requirements: list[str]) -> CommandEnv:
    """Return what a copy needs to run the hooks offline. Raises SetupFailed."""
    tools, config = find_tools(setup), setup.base.text(CONFIG)
    program = install_packages(setup, "pre-commit", requirements)

    def fill(layer: Layer) -> Facts:
        variables = {"PRE_COMMIT_HOME": layer.inside, "PYTHONPATH": program.inside}
        around = tools.command_env + CommandEnv(variables, mounts=[program.mount(), layer.mount(True)])
        script = 'cd "$(mktemp -d)" && ' + _INSTALL.format(python=shlex.quote(tools.python))
        done = setup.run(["sh", "-c", script], around, stdin=config.encode(), credentials=setup.trusts(setup.base))
        if not done.ok:
            raise setup.failure("installing pre-commit's hooks", done)
        return {}

    hooks = setup.layer(["pre-commit", program.key, config], fill, ran=setup.base)
    return CommandEnv(
        {"PRE_COMMIT_HOME": hooks.inside}, [f"{program.inside}/programs"], [program.mount(), hooks.mount()]
    )
