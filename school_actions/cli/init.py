"""`school init`: write the caller workflows and a config, and say what is left to do."""

import argparse
import os

from school_actions.adopt import files, github
from school_actions.adopt.toolkit import Toolkit
from school_actions.cli.output import Output
from school_actions.core.config.load import parse_config
from school_actions.core.config.root import PATH
from school_actions.core.errors import InputError
from school_actions.forge.choose import github_from
from school_actions.forge.settings import Settings
from school_actions.host.git import Git

_PUSH = "Commit these files, and push them to the default branch."
_MERGE = "Commit these files, and merge them by a pull request, with an admin's bypass: no gate posts on it yet."
_MINUTES = (
    "Billed minutes in a private repository: at least 8 for an issue and 4 for a push to a pull request, plus the time "
    "of the student and the tests; 31 for an idle month."
)


def run(args: argparse.Namespace, out: Output) -> int:
    user = Git.open(args.repo)
    if user.text("rev-parse", "--is-bare-repository") == "true":
        raise InputError(f"{args.repo} has no working tree. Run `school init` in a clone.")
    forge = github_from(os.environ, user) if args.github else None
    if args.github and forge is None:
        raise InputError("--github needs an admin's token in GITHUB_TOKEN, and `origin` or GITHUB_REPOSITORY.")
    asked = None if args.toolkit is None else Toolkit.parse(args.toolkit)
    toolkit = asked or files.toolkit_in(user.folder) or Toolkit.released()
    detected = files.detect(user)
    results = files.write(user.folder, files.contents(user.folder, detected, toolkit), args.force)
    for name in files.repoint(user.folder, asked) if asked else ():
        results[name] = "updated"
    made: list[str] = []
    failed: list[str] = []
    if forge:
        base_branch = parse_config((user.folder / PATH).read_bytes()).publish.base_branch
        made, failed = github.set_up(Settings(forge.api), base_branch)
    for refusal in failed:
        out.say(f"warning: {refusal}")
    by_admin = "Make the labels and the ruleset: `GITHUB_TOKEN=$(gh auth token) school init --github`."
    steps = [
        *([] if detected.projects else [f"Name your test command as `verify.test` in {PATH}."]),
        *([_MERGE if forge else _PUSH] if {"written", "updated"} & set(results.values()) else []),
        "Add a repository secret: ANTHROPIC_API_KEY or OPENAI_API_KEY.",
        f"Switch on {github.PULL_SETTING}.",
        "See whom the gate would block, before its ruleset binds everybody: `school replay`.",
        *(failed if forge else [by_admin]),
        "Check it all with `school doctor --live`, then label an issue `school`.",
    ]
    lines = [detected.words, ""]
    for name, result in results.items():
        kept = " (your config)" if name == PATH else " (it differs; delete it and run this again to get ours)"
        lines.append(f"  {result:9} {name}{kept if result == 'kept' else ''}")
    lines += [f"  {'made':9} {thing}" for thing in made]
    lines += ["", f"The workflows run {toolkit}, which gets their tokens and keys. `--from` names another.", _MINUTES]
    lines += ["", "Left to do:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
    data = {"project": detected.words, "from": str(toolkit), "files": results, "made": made, "steps": steps}
    out.result(data, "\n".join(lines))
    return 0
