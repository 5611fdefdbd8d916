"""Which projects a repository has, and how each is tested. Always read from the base and the config."""

import re
from collections import Counter

from school_actions.core.config.verify import Commands, Verify
from school_actions.core.records.gate import Reason
from school_actions.languages import variables
from school_actions.languages.profile import Profile
from school_actions.languages.registry import OTHER, PROFILES, load, profile_of
from school_actions.languages.roles import role_of_path
from school_actions.repo.source import Source
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import Project, SetupFailed

_NOT_A_PROJECT = re.compile(
    r"(^|/)(\.[^/]*|docs?|examples?|samples?|tests?|testdata|fixtures?|vendor|third_party|node_modules|benchmarks?)/"
)
_MOST_FOUND = 8


def discover(ctx: RunContext, base: Source) -> list[Project]:
    verify = ctx.config.verify
    if verify.projects:
        named = dict(verify.projects)
        if verify.test:
            named.setdefault("", Commands())
        return [_required(base.at(path), commands, verify) for path, commands in named.items()]
    if not (verify.test or verify.setup or any(load(each.name).test_command(base) for each in _marked(base))):
        found = [_project(base.at(path), Commands(), verify) for path in _marked_folders(base)]
        if 0 < len(projects := [project for project in found if project]) <= _MOST_FOUND and not _stray(base, projects):
            return projects
    return [_required(base, Commands(), verify)]


def _marked(source: Source) -> list[Profile]:
    return [profile for profile in PROFILES if any(marker in source for marker in profile.markers)]


def _marked_folders(base: Source) -> list[str]:
    """The outermost folders that have a manifest, such as backend/ and web/."""
    markers = {marker for profile in PROFILES for marker in profile.markers}
    parts = (path.rpartition("/") for path in base.files if not _NOT_A_PROJECT.search(path))
    folders = {folder for folder, _, name in parts if folder and name in markers and folder.count("/") < 2}
    return sorted(folder for folder in folders if folder.rpartition("/")[0] not in folders)


def _stray(base: Source, projects: list[Project]) -> bool:
    """Whether the root has tests of its own, which a list of folders would leave out."""
    inside = tuple(f"{project.path}/" for project in projects)
    for path in base.files:
        profile = profile_of(path)
        if profile and profile.runs_anywhere and not path.startswith(inside) and role_of_path(path) == "test":
            return True
    return False


def _required(source: Source, commands: Commands, verify: Verify) -> Project:
    if source.path and not source.files:
        message = f"verify.projects names the folder {source.path}, which the base does not have."
        raise SetupFailed(Reason(code="no-project", message=message, remedy="Correct .github/school.yml."))
    if project := _project(source, commands, verify):
        return project
    known = ", ".join(profile.title for profile in PROFILES)
    raise SetupFailed(
        Reason(
            code="no-test-command",
            message=f"No tests in a known language ({known}) were found in {source.path or 'the repository'}.",
            remedy="Add a test, or set verify.test (and verify.junit for another runner) in .github/school.yml.",
        )
    )


def _project(source: Source, own: Commands, verify: Verify) -> Project | None:
    """The top-level commands are the root's. Variables and services are every project's."""
    outer = Commands() if source.path else verify
    test, setup = own.test or outer.test, own.setup or outer.setup
    named, junit = [*_named_in(test), *_named_in(setup)], own.junit or outer.junit
    if test:
        profile, command = next(iter(named), None) or _language_of_tests(source, certain=bool(junit)), test
    else:
        likely = (*named, *_marked(source), *PROFILES)
        detected = ((each, found) for each in likely if (found := load(each.name).test_command(source)))
        profile, command = next(detected, (None, ""))
        if not command:
            return None
    stated = variables.in_workflows(source, profile.programs) if profile and not test else {}
    return Project(
        path=source.path,
        language=profile.name if profile else OTHER,
        test=command,
        configured=test is not None,
        build=own.build or outer.build,
        junit=junit,
        seconds=verify.minutes * 60,
        setup=setup,
        services=(*verify.services, *own.services),
        variables={**stated, **verify.variables, **own.variables},
    )


def _language_of_tests(source: Source, *, certain: bool) -> Profile | None:
    """The language that most test files are in. A manifest alone says little: one may be there for the assets.

    `certain`: the tests may as well be in a language that has no profile.
    """
    marked = _marked(source)
    counts = Counter(profile_of(path) for path in source.files if role_of_path(path) == "test")
    for profile, _ in counts.most_common():
        if (profile is None and certain) or profile in marked:
            return profile
    tested = [profile for profile in (*marked, *PROFILES) if load(profile.name).test_command(source)]
    return next(iter(tested if certain else [*tested, *marked]), None)


def _named_in(command: str | None) -> list[Profile]:
    return [t for t in PROFILES if re.search(rf"(?<![\w.-])(?:{t.programs})(?![\w./-])", command or "")]
