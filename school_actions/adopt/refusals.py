"""What GitHub's settings will refuse: rules on the school's branches, and the policy on actions."""

import fnmatch
import re
from collections.abc import Iterator

from school_actions.adopt.check import Check
from school_actions.adopt.toolkit import Toolkit
from school_actions.forge.api import Address
from school_actions.forge.settings import Settings
from school_actions.forge.shapes import Json
from school_actions.host import places
from school_actions.host.git import EMAIL, Git, GitError
from school_actions.runtime.school import School
from school_actions.state.branch import BRANCH, SKIP_CI

_LOOP = ".github/workflows/school-loop.yml"
_NO_DIRECT_PUSH = (
    "creation", "update", "pull_request", "merge_queue", "required_status_checks", "required_deployments",
    "workflows", "code_scanning",
)  # fmt: skip
_OTHERS_ACTIONS = ("actions/download-artifact", "cachix/install-nix-action")  # one of each owner


def refusals(school: School, settings: Settings, address: Address) -> Iterator[Check]:
    yield _branch_rules(settings, school.config.publish.signed)
    caller = school.trees.read(school.policy, ".github/workflows/school.yml") or b""
    toolkit = Toolkit.called_by(caller.decode(errors="replace"))
    policy = settings.actions_policy()
    yield _actions_policy(policy, toolkit, address.repository.split("/")[0])
    if toolkit:
        yield _toolkit(toolkit, address, pins_required=bool(policy and policy.get("sha_pinning_required")))


def _branch_rules(settings: Settings, signed: bool) -> Check:
    emails = {"committer_email_pattern": EMAIL, "commit_author_email_pattern": EMAIL}
    pushes = {
        BRANCH: (False, {**emails, "commit_message_pattern": f"{SKIP_CI} Admit issue-1"}),
        "school/issue-1": (signed, {} if signed else emails),
    }
    found = []
    for branch, (is_signed, texts) in pushes.items():
        if (rules := settings.rules(branch)) is None:
            return Check("branch-rules", "unknown", "This token may not read the rules.", "Ask an admin.")
        kinds = {rule["type"] for rule in rules if _refuses(rule, is_signed, {**texts, "branch_name_pattern": branch})}
        if kinds:
            found.append(f"{branch} ({', '.join(sorted(kinds))})")
    if not found:
        return Check("branch-rules", "ok", "No ruleset refuses the school's pushes.")
    remedy = f"Exclude `{BRANCH}` and `school/**/*` from that ruleset. For signatures on work, set publish.signed."
    return Check("branch-rules", "warning", f"A ruleset will refuse pushes to {' and '.join(found)}.", remedy)


def _refuses(rule: Json, signed: bool, texts: dict[str, str]) -> bool:
    if rule["type"] not in texts:
        return rule["type"] in _NO_DIRECT_PUSH or (rule["type"] == "required_signatures" and not signed)
    given = rule["parameters"]
    plain = re.escape(given["pattern"])
    regex = {"starts_with": f"^{plain}", "ends_with": f"{plain}$", "contains": plain, "regex": given["pattern"]}
    try:
        return bool(re.search(regex[given["operator"]], texts[rule["type"]])) == bool(given.get("negate"))
    except re.error:  # GitHub's dialect is another, so a person must look
        return True


def _actions_policy(policy: Json | None, toolkit: Toolkit | None, owner: str) -> Check:
    name, where = "actions-policy", "under Settings > Actions > General"
    if policy is None:
        return Check(name, "unknown", "This token may not see the allowed actions.", f"An admin sees it {where}.")
    if not policy["enabled"]:
        return Check(name, "warning", "Actions is switched off.", f"Switch it on {where}.")
    needed = [*_OTHERS_ACTIONS, *([f"{toolkit.repository}/{_LOOP}"] if toolkit else [])]
    refused = [action for action in needed if not _allows(policy, action, owner)]
    if not refused:
        return Check(name, "ok", "Every action that the workflows use is allowed.")
    patterns = ", ".join(f"`{action.split('/')[0]}/*`" for action in refused)
    return Check(name, "warning", f"GitHub will refuse {', '.join(refused)}.", f"Allow {patterns} {where}.")


def _allows(policy: Json, action: str, owner: str) -> bool:
    """Whether the policy lets a workflow use some version of an action."""
    action = action.lower()
    if policy.get("allowed_actions", "all") == "all" or action.startswith(f"{owner.lower()}/"):
        return True
    if policy.get("github_owned_allowed") and action.startswith("actions/"):
        return True
    patterns = [pattern.lower().partition("@")[0] for pattern in policy.get("patterns_allowed") or ()]
    return any(fnmatch.fnmatchcase(action, pattern) for pattern in patterns)


def _toolkit(toolkit: Toolkit, address: Address, pins_required: bool) -> Check:
    """Read the workflow that is called, and see whose actions it runs in turn."""
    release = "Make a release there (`python -m scripts.release OWNER/NAME`), then run `school init --from`."
    remote = Address(toolkit.repository, address.server, address.api, address.token).remote
    try:
        with places.scratch() as folder:
            git = Git(folder)
            git.run("init", "--quiet", "--bare")
            git.reaching(remote).run("fetch", "--quiet", "--depth=1", "--", remote.url, toolkit.ref, seconds=60)
            workflow = git.text("cat-file", "blob", f"FETCH_HEAD:{_LOOP}")
    except GitError as error:
        return Check("toolkit", "warning", f"The workflows call {toolkit}, which cannot be read. {error}", release)
    admit = re.search(r"uses: (\S+)/actions/admit@(\S+)", workflow)
    if admit is None or admit[1].lower() != toolkit.repository.lower():
        other = admit[1] if admit else "another repository"
        detail = f"{toolkit} is no release: it runs the actions of {other}, whose owner would get your tokens and keys."
        return Check("toolkit", "warning", detail, release)
    if pins_required and not re.fullmatch(r"[0-9a-f]{40}", admit[2]):
        detail = f"Actions must be pinned by commit here, and {toolkit} names its own by {admit[2]}."
        return Check("toolkit", "warning", detail, release)
    return Check("toolkit", "ok", f"{toolkit} is there, and runs its own actions.")
