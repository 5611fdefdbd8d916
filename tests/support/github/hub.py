"""What the fake GitHub holds, and what people do on it."""

import itertools
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.repos import commit, git, make_repo

ACTIONS = "github-actions[bot]"
WORKFLOW_SCOPES = ("actions", "contents", "issues", "pull-requests", "statuses")
ADMIN = dict.fromkeys((*WORKFLOW_SCOPES, "workflows", "administration", "secrets", "variables"), "write")

# GitHub refuses a workflow file that no branch has as it is. FAKE_WORKFLOWS is set for a token with that permission.
# FAKE_RULES lists PATTERN=RULE for the rules that no plain push can meet.
_PRE_RECEIVE = """#!/bin/sh
set -f
test -n "$REMOTE_USER" || exit 0
known=$(git for-each-ref --format='%(objectname)' refs/heads | xargs -I{} git ls-tree -r {} -- .github/workflows)
while read -r _ new ref; do
  for rule in $FAKE_RULES; do
    case $ref in ${rule%%=*}) echo "error: GH013: Repository rule violations found for $ref: ${rule#*=}"; exit 1 ;; esac
  done
  test -z "$FAKE_WORKFLOWS" || continue
  file=$(git ls-tree -r "$new" -- .github/workflows 2>/dev/null | grep -vxF "$known" | head -n 1 | cut -f 2)
  test -z "$file" && continue
  echo "refusing to allow a GitHub App to create or update workflow \\`$file\\` without \\`workflows\\` permission"
  exit 1
done
"""


@dataclass
class Token:
    who: str
    permissions: dict[str, str]

    def may(self, scope, level):
        return scope == "metadata" or self.permissions.get(scope) in (level, "write")


@dataclass
class Comment:
    id: int
    number: int
    author: str
    body: str
    at: str
    edits: int = 0
    edited_at: str | None = None


@dataclass
class Thread:
    """An issue, or with `branch` set a pull request."""

    number: int
    title: str
    body: str | None
    author: str
    labels: list[str] = field(default_factory=list)
    state: str = "open"
    state_reason: str | None = None
    events: list[dict] = field(default_factory=list)
    edited_at: str | None = None
    updated_at: str = ""
    branch: str | None = None
    base: str = "main"
    head: str = ""
    draft: bool = False
    fork: bool = False
    merge_commit: str | None = None
    reviews: list[dict] = field(default_factory=list)  # author, body, commit, comments: [path, line, body]
    reviewers: list[str] = field(default_factory=list)  # whose review is asked for


class Hub:
    """alice is an admin and bob a writer; trish triages, and anyone else can only read."""

    url = ""
    repository = "alice/app"

    def __init__(self, folder, files):
        self.folder = Path(folder)
        self.bare = self.folder / f"{self.repository}.git"
        self.default_branch = "main"
        self.people = {"alice": "admin", "bob": "write", "trish": "read"}
        self.private = False  # whether reading needs a token
        self.readers: dict[str, set[str]] = {}  # by another repository that is private, the tokens that may read it
        self.may_open_pulls = True
        self.has_drafts = True
        self.issues: dict[int, Thread] = {}
        self.pulls: dict[int, Thread] = {}
        self.all_comments: list[Comment] = []
        self.all_statuses: list[dict] = []  # sha, context, state, description, target_url, creator
        self.labels: dict[str, dict] = {}
        self.rulesets: list[dict] = []
        self.protection: list[dict] = []  # classic protection's required checks: context, app_id
        self.actions_policy = {"enabled": True, "allowed_actions": "all", "sha_pinning_required": False}
        self.selected_actions = {"github_owned_allowed": True, "patterns_allowed": []}
        self.disabled: dict[str, str] = {}  # by a workflow's file: disabled_manually or disabled_inactivity
        self.secrets: list[str] = []
        self.variables: dict[str, str] = {}
        self.dispatches: list[dict] = []  # workflow, ref, inputs, run, at
        self.runs: dict[str, str] = {}  # "RUN" or "RUN/ATTEMPT": in_progress, completed ...
        self.artifacts: list[dict] = []  # id, run, name, files: {name: bytes}
        self.ci_runs: list[dict] = []  # of the repository's own workflows; see `ci`
        self.attachments: dict[str, bytes] = {}  # by path on this server
        self.signed: set[str] = set()
        self.tokens: dict[str, Token] = {}
        self.ids = itertools.count(1000)
        self._clock = datetime.min.replace(tzinfo=UTC)
        source = files if isinstance(files, Path) else make_repo(self.folder / "seed", files)
        self.bare.parent.mkdir(parents=True, exist_ok=True)
        git(self.folder, "clone", "-q", "--bare", "--template=", str(source), str(self.bare))
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        (self.bare / "hooks").mkdir(exist_ok=True)
        (self.bare / "hooks/pre-receive").write_text(_PRE_RECEIVE)
        (self.bare / "hooks/pre-receive").chmod(0o755)

    def now(self):
        """No two things happen in the same second."""
        self._clock = max(datetime.now(UTC), self._clock + timedelta(seconds=1))
        return self._clock.strftime("%Y-%m-%dT%H:%M:%SZ")

    # Tokens

    def token(self, permissions=None, who=ACTIONS, value=None):
        """By default, all that a workflow's token can have. `who` is an App if it ends in [bot], else a person."""
        value = value or f"ghs_fake.{next(self.ids)}-token_for_tests"
        everything = dict.fromkeys(WORKFLOW_SCOPES, "write")
        self.tokens[value] = Token(who, everything if permissions is None else permissions)
        return value

    def environ(self, token=None):
        return {
            "GITHUB_TOKEN": token or self.token(),
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": f"{self.url}/api/v3",
        }

    # The repository

    def git(self, *args):
        return git(self.bare, *args)

    def plumb(self, *args, stdin=b"", **env):
        """Like `git`, with input; None if it fails."""
        command = ["git", "-c", "user.name=GitHub", "-c", "user.email=github@example.invalid", *args]
        done = subprocess.run(command, cwd=self.bare, input=stdin, env=os.environ | env, capture_output=True)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    def tip(self, branch):
        return self.plumb("rev-parse", "--verify", "-q", f"refs/heads/{branch}")

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").splitlines()

    def read(self, ref, path):
        return self.plumb("cat-file", "blob", f"{ref}:{path}")

    def clone(self, target, depth=None):
        """A person's clone, whose `origin` is this server."""
        git(self.folder, "clone", "-q", *([f"--depth={depth}"] if depth else []), self.bare.as_uri(), str(target))
        git(target, "remote", "set-url", "origin", f"{self.url}/{self.repository}.git")
        return Path(target)

    def push(self, branch, files, message="A person's change", start=None):
        """A person commits to a branch. A new branch starts at `start`, or at the default branch."""
        parent = self.tip(branch) or start or self.tip(self.default_branch)
        with tempfile.TemporaryDirectory(dir=self.folder) as work:
            git(work, "clone", "-q", "--shared", "--no-checkout", str(self.bare), ".")
            git(work, "checkout", "-q", "--detach", parent)
            made = commit(work, files, message)
            git(work, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        self.follow_branches()
        return made

    def host(self, name, source):
        """Another repository on this server, as a copy of the one at `source`."""
        git(self.folder, "clone", "-q", "--bare", "--template=", str(source), f"{name}.git")
        return self.folder / f"{name}.git"

    def unmet_rules(self):
        unmet = ("required_signatures", "pull_request", "update")
        return [
            f"{'refs/heads/*' if name == '~ALL' else name}={rule['type']}"
            for ruleset in self.rulesets
            if ruleset["enforcement"] == "active"
            for name in ruleset["conditions"]["ref_name"]["include"]
            for rule in ruleset["rules"]
            if rule["type"] in unmet
        ]

    def follow_branches(self):
        for pull in self.pulls.values():
            if pull.state == "open" and not pull.fork and (tip := self.tip(pull.branch)) and tip != pull.head:
                pull.head, pull.updated_at = tip, self.now()
                self.git("update-ref", f"refs/pull/{pull.number}/head", tip)

    # Issues and pull requests

    def thread(self, number):
        return self.issues.get(int(number)) or self.pulls.get(int(number))

    def open_issue(self, title, body="", labels=(), by="alice"):
        number = len(self.issues) + len(self.pulls) + 1
        self.issues[number] = Thread(number, title, body, by, updated_at=self.now())
        for label in labels:
            self.label(number, label, by)
        return number

    def label(self, number, label, by="alice"):
        """Returns the `issues` event."""
        thread = self.thread(number)
        thread.labels += [] if label in thread.labels else [label]
        thread.events.append({"event": "labeled", "actor": by, "label": label, "at": self.now()})
        return self.event(number, by, action="labeled", label={"name": label})

    def edit(self, number, title=None, body=None, by="alice"):
        thread = self.thread(number)
        if title is not None:
            thread.events.append({"event": "renamed", "actor": by, "from": thread.title, "to": title, "at": self.now()})
            thread.title = title
        if body is not None:
            thread.body, thread.edited_at = body, self.now()

    def comment(self, number, body, by="alice"):
        """Returns the `issue_comment` event."""
        made = Comment(next(self.ids), int(number), by, body, self.now())
        self.all_comments.append(made)
        return self.event(number, by, action="created", comment=self.comment_json(made))

    def comments(self, number):
        return [comment for comment in self.all_comments if comment.number == int(number)]

    def open_pull(self, branch, title="A change", body="", by="bob", base=None, draft=False, fork=False):
        """With `fork`, the branch moves out of this repository and only refs/pull/N/head is left."""
        number, head = len(self.issues) + len(self.pulls) + 1, self.tip(branch)
        self.pulls[number] = Thread(
            number, title, body, by, updated_at=self.now(),
            branch=branch, base=base or self.default_branch, head=head, draft=draft, fork=fork,
        )  # fmt: skip
        self.git("update-ref", f"refs/pull/{number}/head", head)
        if fork:
            self.git("update-ref", "-d", f"refs/heads/{branch}")
        return number

    def review(self, number, body, comments=(), by="alice", state="COMMENTED"):
        """An inline comment has `path`, `line` and `body`, and in a thread `in_reply_to_id`.

        Returns the `workflow_run` event of the wake-up that it starts.
        """
        pull, inline = self.pulls[number], [{"id": next(self.ids), **comment} for comment in comments]
        review = {"id": next(self.ids), "author": by, "body": body, "state": state, "at": self.now()}
        pull.reviews.append({**review, "commit": pull.head, "comments": inline})
        run = {"name": "school-review-wake", "event": "pull_request_review", "conclusion": "success"}
        run |= {"head_branch": pull.branch, "head_sha": pull.head, "head_repository": self.repository_json()}
        return self.event(by=by, action="completed", workflow_run=run)

    def inline_comments(self, number):
        return [
            {**comment, "user": self.user_json(review["author"]), "pull_request_review_id": review["id"]}
            for review in self.pulls[int(number)].reviews
            for comment in review["comments"]
        ]

    def close(self, number, reason=None):
        thread = self.thread(number)
        thread.state, thread.state_reason, thread.updated_at = "closed", reason, self.now()

    def merge(self, number):
        """Squash and merge. The two sides may not have changed the same file."""
        pull, index = self.pulls[number], {"GIT_INDEX_FILE": str(self.folder / f"index-{next(self.ids)}")}
        base = self.tip(pull.base)
        self.plumb(
            "read-tree", "-im", "--aggressive", self.git("merge-base", base, pull.head), base, pull.head, **index
        )
        tree = self.plumb("write-tree", **index)
        pull.merge_commit = self.git("commit-tree", tree, "-p", base, "-m", f"{pull.title} (#{number})")
        self.git("update-ref", f"refs/heads/{pull.base}", pull.merge_commit)
        self.close(number)
        return pull.merge_commit

    def ci(self, branch, jobs, event="pull_request", workflow="ci"):
        """The repository's own CI ends on a branch's tip. `jobs` maps each to None, or to the log of its failure.

        Returns the `workflow_run` event.
        """
        ended = [{"id": next(self.ids), "name": name, "log": log} for name, log in jobs.items()]
        conclusion = "failure" if any(job["log"] is not None for job in ended) else "success"
        run = {"id": next(self.ids), "name": workflow, "event": event, "conclusion": conclusion}
        run |= {"head_branch": branch, "head_sha": self.tip(branch), "path": f".github/workflows/{workflow}.yml"}
        self.ci_runs.append({**run, "workflow_id": sum(workflow.encode()), "jobs": ended})
        return self.event(action="completed", workflow_run={**run, "head_repository": self.repository_json()})

    def statuses(self, sha):
        """The newest state of each context."""
        return {status["context"]: status["state"] for status in self.all_statuses if status["sha"] == sha}

    # The JSON of replies and events. Only fields that mean something here; `openapi` adds the rest.

    def event(self, number=None, by="alice", **more):
        issue = {"issue": self.issue_json(self.thread(number))} if number else {}
        return {"sender": self.user_json(by), "repository": self.repository_json(), **issue, **more}

    def user_json(self, login):
        return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}

    def repository_json(self, fork_of=None):
        name = f"{fork_of}/app" if fork_of else self.repository
        facts = {"id": 2 if fork_of else 1, "node_id": "R_1", "name": "app", "full_name": name}
        owner = self.user_json(name.split("/")[0])
        return facts | {"owner": owner, "private": self.private, "default_branch": self.default_branch}

    def comment_json(self, comment):
        return {
            "id": comment.id,
            "body": comment.body,
            "user": self.user_json(comment.author),
            "created_at": comment.at,
            "updated_at": comment.edited_at or comment.at,
        }

    def _thread_json(self, thread):
        return {
            "number": thread.number,
            "node_id": f"N_{thread.number}",
            "title": thread.title,
            "body": thread.body or None,
            "state": thread.state,
            "user": self.user_json(thread.author),
            "labels": [{"name": name} for name in thread.labels],
            "updated_at": thread.updated_at,
            "html_url": f"{self.url}/{self.repository}/{'pull' if thread.branch else 'issues'}/{thread.number}",
        }

    def issue_json(self, thread):
        pull = {"url": f"{self.url}/api/v3/repos/{self.repository}/pulls/{thread.number}"}
        own = {"pull_request": pull} if thread.branch else {"state_reason": thread.state_reason}
        return self._thread_json(thread) | own

    def pull_json(self, pull):
        owner = self.user_json(pull.author if pull.fork else "alice")
        head = self.repository_json(pull.author if pull.fork else None)
        return self._thread_json(pull) | {
            "draft": pull.draft,
            "requested_reviewers": [self.user_json(login) for login in pull.reviewers if "/" not in login],
            "head": {"ref": pull.branch, "sha": pull.head, "repo": head, "user": owner},
            "base": {"ref": pull.base, "sha": self.tip(pull.base), "repo": self.repository_json(), "user": owner},
            "merged_at": pull.updated_at if pull.merge_commit else None,
            "merge_commit_sha": pull.merge_commit or "f" * 40,  # an unmerged one names its trial merge
        }
