"""pnpm, Yarn and Bun: which of them a project uses, and putting it on `PATH` for set-up, tests and students."""

import re
import shlex
from dataclasses import dataclass

from school_actions.languages import ci
from school_actions.languages.node import npm_builds, npm_workspaces
from school_actions.repo.source import Source

MAY_FAIL = "|| echo 'The install script of a dependency failed.'"
PROGRAMS = "{layer}/manager/node_modules/.bin"
VARIABLES = {
    "SCHOOL_NODE_MANAGER": "{layer}/manager",
    "YARN_GLOBAL_FOLDER": "{layer}/yarn",  # with Plug'n'Play, packages are loaded from here
    "YARN_ENABLE_TELEMETRY": "0",
    "npm_config_verify_deps_before_run": "false",  # the dependencies are read-only
    "pnpm_config_verify_deps_before_run": "false",  # as pnpm 11 spells it
}
LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}


@dataclass(frozen=True)
class Manager:
    program: str
    package: str  # with its version
    install: str

    @property
    def provide(self) -> str:
        """A Nix shell's own is kept. Any other on `PATH` may be Corepack's stand-in, which fails offline."""
        return (
            'registry=$(npm config get registry) || registry=""\n'
            '[ -z "$npm_config_registry" ] || export YARN_NPM_REGISTRY_SERVER="${npm_config_registry%/}"\n'
            '[ -z "$npm_config_registry" ] || export pnpm_config_registry="$npm_config_registry"\n'
            f"case $(command -v {self.program}) in /nix/*) ;; *)\n"
            '  rm -rf "$SCHOOL_NODE_MANAGER"\n'
            f'  npm install --prefix "$SCHOOL_NODE_MANAGER" ${{registry:+--registry "$registry"}} {self.package} ||\n'
            f"    {{ touch \"$SCHOOL_PARTIAL\"; echo '{self.package} could not be installed.'; }}\n"
            "esac; hash -r"
        )


def manager_of(source: Source, *, frozen: bool = False) -> Manager | None:
    """By `packageManager` in package.json, else by the lock file. None means npm. `frozen`: a stale lock file fails."""
    named = re.match(r"(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+)", str(source.json("package.json").get("packageManager")))
    program, version = named.groups() if named else _by_files(source)
    strict = " --frozen-lockfile" if frozen else ""
    if program == "pnpm":
        install = f"pnpm install{strict or ' --no-frozen-lockfile'} --store-dir /tmp/store"
        return Manager("pnpm", f"pnpm@{version}", f"{_without_prepare(source)}{install}")
    if program == "bun":
        install = f"BUN_INSTALL_CACHE_DIR=/tmp/bun bun install{strict} --backend=copyfile"
        return Manager("bun", f"bun@{version}", f"{_without_prepare(source)}{install}")
    if program != "yarn":
        return None
    if version.partition(".")[0] == "1":
        install = f"yarn install{strict} --ignore-scripts --ignore-engines --cache-folder /tmp/yarn"
        return Manager("yarn", f"yarn@{version}", f"{install}\nnpm rebuild {MAY_FAIL}")
    return Manager("yarn", f"@yarnpkg/cli-dist@{version}", f"yarn install --{'' if frozen else 'no-'}immutable")


def keeps_lock_fresh(source: Source) -> bool:
    """Whether the project has a lock file, and its CI does not show that a stale one is tolerated."""
    installs = [" ".join(command.words) for job in ci.jobs(source) for command in job]
    if any(re.match(r"npm ci\b|.*--(frozen-lockfile|immutable)", command) for command in installs):
        return has_lock(source)
    classic = "" if "__metadata:" in source.text("yarn.lock") else "|yarn( install)?"
    tolerant = rf"(npm (i|install)|bun (i|install){classic})( -\S+)*|.*--no-(frozen-lockfile|immutable).*"
    return has_lock(source) and not any(re.fullmatch(tolerant, command) for command in installs)


def has_lock(source: Source) -> bool:
    return any(name in source for name in LOCKS)


def _without_prepare(source: Source) -> str:
    """Hooks fail where there is no `.git`, and a build in set-up would have it repeated for every tree."""
    packages = {"": source} | {each: source.at(source.from_root(each)) for each in npm_workspaces.members(source)}
    spare = [folder for folder, package in packages.items() if npm_builds.prepare_is_spare(package)]
    return "".join(f"npm pkg delete scripts.prepare --prefix {shlex.quote(f'./{folder}')}; " for folder in spare)


def _by_files(source: Source) -> tuple[str, str]:
    if "pnpm-lock.yaml" in source or "pnpm-workspace.yaml" in source:
        locked = re.match(r"lockfileVersion: '?(\d+)", source.text("pnpm-lock.yaml"))
        return "pnpm", _PNPM_FOR_LOCK.get(locked[1] if locked else "", "10")
    if "bun.lock" in source or "bun.lockb" in source:
        pinned = re.search(
            r"(?m)^(?:bun +)?v?(\d+\.\d+\.\d+)", source.text(".bun-version") + source.text(".tool-versions")
        )
        return "bun", pinned[1] if pinned else "1"
    if "__metadata:" in source.text("yarn.lock"):
        return "yarn", "4"
    return ("yarn", "1") if "yarn.lock" in source and "package-lock.json" not in source else ("npm", "")
