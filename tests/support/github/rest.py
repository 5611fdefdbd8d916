"""The fake's routes for issues, pull requests, statuses, Actions and settings."""

import fnmatch
import re

from tests.support.github.hub import ACTIONS
from tests.support.github.routing import REPO, Refusal, Routes, found, invalid

route = Routes()


def _body(request, key="body"):
    if len(request.body.get(key) or "") > 65536:
        raise invalid("Body is too long (maximum is 65536 characters)")
    return request.body.get(key)


def _thread(hub, request, number, level):
    """A pull request's comments are open to a token that has either permission."""
    thread = found(hub.thread(number))
    if not (thread.branch and request.token.may("pull-requests", level)):
        request.needs("issues", level)
    return thread


@route("GET", "/user", "metadata")
def me(hub, request):
    if request.token.who.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return hub.user_json(request.token.who)


@route("GET", REPO, "metadata")
def repository(hub, request):
    return hub.repository_json()


@route("GET", REPO + "/collaborators/{username}/permission", "metadata")
def permission(hub, request, username):
    level = hub.people.get(username, "none" if hub.private or username.endswith("[bot]") else "read")
    return {"permission": found(level), "role_name": level, "user": hub.user_json(username)}


@route("GET", REPO + "/issues", "issues")
def issues(hub, request):
    wanted = {label.casefold() for label in request.query.get("labels", "").split(",") if label}
    threads = sorted((hub.issues | hub.pulls).items(), reverse=request.query.get("direction") != "asc")
    return [
        hub.issue_json(thread)
        for _, thread in threads
        if request.query.get("state", "open") in (thread.state, "all")
        and wanted <= set(map(str.casefold, thread.labels))
    ]


@route("POST", REPO + "/issues", "issues", 201)
def open_issue(hub, request):
    return hub.issue_json(hub.issues[hub.open_issue(request.body["title"], _body(request), by=request.token.who)])


@route("PATCH", REPO + "/issues/{issue_number}", "issues")
def edit_issue(hub, request, issue_number):
    issue = found(hub.issues.get(int(issue_number)))
    vars(issue).update(request.body, updated_at=hub.now())
    return hub.issue_json(issue)


@route("GET", REPO + "/issues/{issue_number}", "metadata")
def issue(hub, request, issue_number):
    return hub.issue_json(_thread(hub, request, issue_number, "read"))


@route("GET", REPO + "/issues/{issue_number}/events", "metadata")
def events(hub, request, issue_number):
    return [
        {"event": event["event"], "actor": hub.user_json(event["actor"]), "created_at": event["at"]}
        | (
            {"label": {"name": event["label"]}}
            if "label" in event
            else {"rename": {k: event[k] for k in ("from", "to")}}
        )
        for event in _thread(hub, request, issue_number, "read").events
    ]


@route("GET", REPO + "/issues/{issue_number}/timeline", "metadata")
def timeline(hub, request, issue_number):
    thread = _thread(hub, request, issue_number, "read")
    items = events(hub, request, issue_number)
    items += [{"event": "commented", **hub.comment_json(comment)} for comment in hub.comments(thread.number)]
    for other in (hub.issues | hub.pulls).values():
        if re.search(rf"(?:#|/issues/){thread.number}\b", other.body or ""):
            source = {"type": "issue", "issue": hub.issue_json(other)}
            items.append({"event": "cross-referenced", "created_at": other.updated_at, "source": source})
    return sorted(items, key=lambda item: item["created_at"])


@route("POST", REPO + "/issues/{issue_number}/labels", "metadata")
def add_labels(hub, request, issue_number):
    thread = _thread(hub, request, issue_number, "write")
    for label in request.body["labels"]:
        hub.label(thread.number, label, request.token.who)
    return [{"name": name} for name in thread.labels]


@route("GET", REPO + "/issues/{issue_number}/comments", "metadata")
def comments(hub, request, issue_number):
    return [hub.comment_json(c) for c in hub.comments(_thread(hub, request, issue_number, "read").number)]


@route("POST", REPO + "/issues/{issue_number}/comments", "metadata", 201)
def add_comment(hub, request, issue_number):
    number = _thread(hub, request, issue_number, "write").number
    return hub.comment(number, _body(request), request.token.who)["comment"]


def _own_comment(hub, request, comment_id):
    comment = found(next((c for c in hub.all_comments if c.id == int(comment_id)), None))
    _thread(hub, request, comment.number, "write")
    return comment


@route("PATCH", REPO + "/issues/comments/{comment_id}", "metadata")
def edit_comment(hub, request, comment_id):
    comment = _own_comment(hub, request, comment_id)
    comment.body, comment.edits = _body(request), comment.edits + 1
    return hub.comment_json(comment)


@route("GET", REPO + "/labels", "issues")
def labels(hub, request):
    return list(hub.labels.values())


@route("POST", REPO + "/labels", "issues", 201)
def add_label(hub, request):
    if request.body["name"].casefold() in map(str.casefold, hub.labels):
        raise invalid(None, "already_exists")
    return hub.labels.setdefault(request.body["name"], request.body)


@route("GET", REPO + "/pulls", "pull-requests")
def pulls(hub, request):
    head, state = request.query.get("head"), request.query.get("state", "open")
    order = (lambda p: p.updated_at) if request.query.get("sort") == "updated" else (lambda p: p.number)
    return [
        hub.pull_json(pull)
        for pull in sorted(hub.pulls.values(), key=order, reverse=request.query.get("direction") != "asc")
        if state in (pull.state, "all") and head in (None, f"{pull.author if pull.fork else 'alice'}:{pull.branch}")
    ]


@route("POST", REPO + "/pulls", "pull-requests", 201)
def open_pull(hub, request):
    branch, base, draft = request.body["head"], request.body["base"], request.body.get("draft", False)
    if request.token.who == ACTIONS and not hub.may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    if not hub.tip(branch) or not hub.tip(base):
        raise invalid(None, "invalid")
    if any(p.state == "open" and (p.branch, p.base, p.fork) == (branch, base, False) for p in hub.pulls.values()):
        raise invalid(f"A pull request already exists for alice:{branch}.")
    if hub.git("rev-list", "--count", f"{hub.tip(base)}..{hub.tip(branch)}") == "0":
        raise invalid(f"No commits between {base} and {branch}")
    if draft and not hub.has_drafts:
        raise invalid("Draft pull requests are not supported in this repository.")
    if len(request.body["title"]) > 256:
        raise invalid("title is too long (maximum is 256 characters)")
    number = hub.open_pull(branch, request.body["title"], _body(request), request.token.who, base, draft)
    return hub.pull_json(hub.pulls[number])


@route("GET", REPO + "/pulls/{pull_number}", "pull-requests")
def pull(hub, request, pull_number):
    return hub.pull_json(found(hub.pulls.get(int(pull_number))))


@route("PATCH", REPO + "/pulls/{pull_number}", "pull-requests")
def edit_pull(hub, request, pull_number):
    pull = found(hub.pulls.get(int(pull_number)))
    if pull.merge_commit and "state" in request.body:
        raise invalid("state cannot be changed. The pull request is merged.")
    _body(request)
    vars(pull).update(request.body, updated_at=hub.now())
    return hub.pull_json(pull)


def _patches(hub, pull):
    span = f"{hub.tip(pull.base)}...{pull.head}"
    names = hub.git("diff", "--name-only", "-z", span).split("\0")[:-1]
    return {name: "".join(hub.plumb("diff", span, "--", name).partition("@@")[1:]) for name in names}


@route("GET", REPO + "/pulls/{pull_number}/files", "pull-requests")
def files(hub, request, pull_number):
    patches = _patches(hub, found(hub.pulls.get(int(pull_number))))
    return [{"filename": name} | ({"patch": patch} if patch else {}) for name, patch in patches.items()]


def _review_json(hub, review):
    facts = {key: review[key] for key in ("id", "body", "state")}
    return facts | {"user": hub.user_json(review["author"]), "submitted_at": review["at"]}


@route("GET", REPO + "/pulls/{pull_number}/reviews", "pull-requests")
def reviews(hub, request, pull_number):
    return [_review_json(hub, review) for review in found(hub.pulls.get(int(pull_number))).reviews]


@route("POST", REPO + "/pulls/{pull_number}/reviews", "pull-requests")
def add_review(hub, request, pull_number):
    pull, inline = found(hub.pulls.get(int(pull_number))), request.body.get("comments", [])
    patches = _patches(hub, pull) if inline else {}
    for comment in inline:
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", patches.get(comment["path"], ""))
        if not any(comment["line"] in range(int(start), int(start) + int(size or 1)) for start, size in hunks):
            raise Refusal(422, "Unprocessable Entity", ["Line could not be resolved"])
    hub.review(pull.number, _body(request), inline, request.token.who)
    return _review_json(hub, pull.reviews[-1])


@route("GET", REPO + "/pulls/{pull_number}/comments", "pull-requests")
def review_comments(hub, request, pull_number):
    return hub.inline_comments(found(hub.pulls.get(int(pull_number))).number)


@route("POST", REPO + "/pulls/{pull_number}/comments/{comment_id}/replies", "pull-requests", 201)
def add_reply(hub, request, pull_number, comment_id):
    first = found(next((c for c in hub.inline_comments(pull_number) if c["id"] == int(comment_id)), None))
    if "in_reply_to_id" in first:
        raise invalid("Replies to replies are not supported")
    reply = {"path": first["path"], "line": first["line"], "body": _body(request), "in_reply_to_id": first["id"]}
    hub.review(int(pull_number), "", [reply], request.token.who)
    return hub.inline_comments(pull_number)[-1]


@route("POST", REPO + "/pulls/{pull_number}/requested_reviewers", "pull-requests", 201)
def request_reviewers(hub, request, pull_number):
    pull, users = found(hub.pulls.get(int(pull_number))), request.body.get("reviewers", [])
    if pull.author in users or any(user not in hub.people for user in users):
        raise Refusal(422, "Reviews may only be requested from collaborators, and not from the author.")
    teams = [f"alice/{slug}" for slug in request.body.get("team_reviewers", [])]
    pull.reviewers = list(dict.fromkeys([*pull.reviewers, *users, *teams]))
    return hub.pull_json(pull)


def _status_json(hub, status):
    return {k: v for k, v in status.items() if k != "sha"} | {"creator": hub.user_json(status["creator"])}


@route("GET", REPO + "/commits/{ref}/statuses", "statuses")
def statuses(hub, request, ref):
    return [_status_json(hub, status) for status in reversed(hub.all_statuses) if status["sha"] == ref]


@route("POST", REPO + "/statuses/{sha}", "statuses", 201)
def add_status(hub, request, sha):
    description = request.body.get("description") or ""
    if hub.plumb("cat-file", "-t", sha) != "commit":
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if len(description) > 140 or any(ord(character) > 0xFFFF for character in description):
        raise invalid("description is too long, or holds 4-byte Unicode")
    hub.all_statuses.append({"sha": sha, "creator": request.token.who, "created_at": hub.now(), **request.body})
    return _status_json(hub, hub.all_statuses[-1])


@route("POST", REPO + "/actions/workflows/{workflow_id}/dispatches", "actions", 204)
def dispatch(hub, request, workflow_id):
    found(hub.read(request.body["ref"], f".github/workflows/{workflow_id}"))
    if workflow_id in hub.disabled:
        raise Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    run = next(hub.ids)
    hub.runs[str(run)] = "queued"
    hub.dispatches.append({"workflow": workflow_id, "inputs": {}, **request.body, "run": run, "at": hub.now()})


def _ci_runs(hub, **wanted):
    runs = [{k: v for k, v in run.items() if k != "jobs"} for run in hub.ci_runs if wanted.items() <= run.items()]
    return {"total_count": len(runs), "workflow_runs": runs[::-1]}


@route("GET", REPO + "/actions/runs", "actions")
def runs_of_commit(hub, request):
    return _ci_runs(hub, head_sha=request.query["head_sha"])


@route("GET", REPO + "/actions/runs/{run_id}/jobs", "actions")
def jobs_of_run(hub, request, run_id):
    jobs = []
    for job in next((run["jobs"] for run in hub.ci_runs if run["id"] == int(run_id)), []):
        ended = {"status": "completed", "conclusion": "success" if job["log"] is None else "failure"}
        link = f"{hub.url}/{hub.repository}/actions/runs/{run_id}/job/{job['id']}"
        jobs.append(
            {"id": job["id"], "name": job["name"], "html_url": link, "steps": [{"name": "Run", **ended}], **ended}
        )
    return {"total_count": len(jobs), "jobs": jobs}


@route("GET", REPO + "/actions/workflows", "actions")
def workflows(hub, request):
    paths = hub.git("ls-tree", "--name-only", hub.default_branch, ".github/workflows/").splitlines()
    listed = [{"path": path, "state": hub.disabled.get(path.rpartition("/")[2], "active")} for path in paths]
    return {"total_count": len(listed), "workflows": listed}


@route("PUT", REPO + "/actions/workflows/{workflow_id}/enable", "actions", 204)
def enable_workflow(hub, request, workflow_id):
    found(hub.read(hub.default_branch, f".github/workflows/{workflow_id}"))
    hub.disabled.pop(workflow_id, None)


@route("PUT", REPO + "/actions/workflows/{workflow_id}/disable", "actions", 204)
def disable_workflow(hub, request, workflow_id):
    found(hub.read(hub.default_branch, f".github/workflows/{workflow_id}"))
    if workflow_id in hub.disabled:
        raise Refusal(403, "Unable to disable a workflow that is not active.")
    hub.disabled[workflow_id] = "disabled_manually"


@route("GET", REPO + "/actions/workflows/{workflow_id}/runs", "actions")
def workflow_runs(hub, request, workflow_id):
    if workflow_id.isdecimal():
        return _ci_runs(hub, workflow_id=int(workflow_id), head_branch=request.query["branch"])
    runs = [
        {"id": d["run"], "created_at": d["at"], "display_title": f"school {d['inputs'].get('task', '')}"}
        for d in reversed(hub.dispatches)
        if d["workflow"] == workflow_id
    ]
    return {"total_count": len(runs), "workflow_runs": runs}


@route("GET", REPO + "/actions/runs/{run_id}/attempts/{attempt_number}", "actions")
def run_attempt(hub, request, run_id, attempt_number):
    status = found(hub.runs.get(f"{run_id}/{attempt_number}", hub.runs.get(run_id)))
    ended = {"status": "completed", "conclusion": status} if status == "cancelled" else {"status": status}
    return {"id": int(run_id), **ended}


@route("GET", REPO + "/actions/runs/{run_id}/attempts/{attempt_number}/jobs", "actions")
def jobs_of_attempt(hub, request, run_id, attempt_number):
    return {"total_count": 0, "jobs": []}


@route("GET", REPO + "/actions/runs/{run_id}/artifacts", "actions")
def artifacts(hub, request, run_id):
    listed = [{"id": item["id"], "name": item["name"]} for item in hub.artifacts if str(item["run"]) == run_id]
    return {"total_count": len(listed), "artifacts": listed}


@route("DELETE", REPO + "/actions/artifacts/{artifact_id}", "actions", 204)
def delete_artifact(hub, request, artifact_id):
    hub.artifacts.remove(found(next((item for item in hub.artifacts if item["id"] == int(artifact_id)), None)))


@route("GET", REPO + "/actions/permissions/workflow", "administration")
def workflow_permissions(hub, request):
    return {"default_workflow_permissions": "read", "can_approve_pull_request_reviews": hub.may_open_pulls}


@route("GET", REPO + "/actions/permissions", "administration")
def actions_policy(hub, request):
    return hub.actions_policy


@route("GET", REPO + "/actions/permissions/selected-actions", "administration")
def selected_actions(hub, request):
    return hub.selected_actions


@route("GET", REPO + "/actions/secrets", "secrets")
def secrets(hub, request):
    return {"total_count": len(hub.secrets), "secrets": [{"name": name} for name in hub.secrets]}


@route("GET", REPO + "/actions/variables", "variables")
def variables(hub, request):
    return {"total_count": len(hub.variables), "variables": [{"name": n, "value": v} for n, v in hub.variables.items()]}


@route("GET", REPO + "/rulesets", "metadata")
def rulesets(hub, request):
    return [{"id": number, "name": ruleset["name"]} for number, ruleset in enumerate(hub.rulesets, 1)]


@route("POST", REPO + "/rulesets", "administration", 201)
def add_ruleset(hub, request):
    hub.rulesets.append(request.body)
    return {"id": len(hub.rulesets), "name": request.body["name"]}


@route("GET", REPO + "/rules/branches/{branch}", "metadata")
def rules(hub, request, branch):
    def covers(ruleset):
        names = {"~ALL": "*", "~DEFAULT_BRANCH": f"refs/heads/{hub.default_branch}"}
        included = ruleset["conditions"]["ref_name"]["include"]
        return any(fnmatch.fnmatch(f"refs/heads/{branch}", names.get(name, name)) for name in included)

    return [rule for each in hub.rulesets if each["enforcement"] == "active" and covers(each) for rule in each["rules"]]


@route("GET", REPO + "/branches/{branch}", "contents")
def branch(hub, request, branch):
    required = {
        "enforcement_level": "everyone" if hub.protection else "off",
        "contexts": [check["context"] for check in hub.protection],
        "checks": hub.protection,
    }
    return {
        "name": branch,
        "commit": {"sha": found(hub.tip(branch))},
        "protection": {"required_status_checks": required},
    }
