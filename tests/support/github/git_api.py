"""The fake's git database routes, and the few GraphQL operations that the toolkit sends."""

import base64

from tests.support.github.routing import REPO, Refusal, Routes, found

route = Routes()


def _blob(hub, data):
    return hub.plumb("hash-object", "-w", "--stdin", stdin=data)


@route("POST", REPO + "/git/blobs", "contents", 201)
def add_blob(hub, request):
    content = request.body["content"]
    return {
        "sha": _blob(hub, base64.b64decode(content) if request.body.get("encoding") == "base64" else content.encode())
    }


@route("POST", REPO + "/git/trees", "contents", 201)
def add_tree(hub, request):
    index = {"GIT_INDEX_FILE": str(hub.folder / f"index-{next(hub.ids)}")}
    base, rows = request.body.get("base_tree"), []
    if hub.plumb("read-tree", base or "--empty", **index) is None:
        raise Refusal(422, "base_tree is not a valid tree oid")
    for entry in request.body["tree"]:
        if entry["path"].startswith(".github/workflows/"):
            request.needs("workflows", "write")
        oid = _blob(hub, entry["content"].encode()) if "content" in entry else entry["sha"]
        if oid is None and not hub.git("ls-tree", base, "--", entry["path"]):
            raise Refusal(422, "GitRPC::BadObjectState")
        rows.append(f"{entry['mode'] if oid else 0} {oid or '0' * 40}\t{entry['path']}\0")
    hub.plumb("update-index", "-z", "--add", "--replace", "--index-info", stdin="".join(rows).encode(), **index)
    return {"sha": hub.plumb("write-tree", **index)}


@route("POST", REPO + "/git/commits", "contents", 201)
def add_commit(hub, request):
    parents = [part for parent in request.body.get("parents", ()) for part in ("-p", parent)]
    sha = hub.plumb("commit-tree", request.body["tree"], *parents, stdin=request.body["message"].encode())
    if sha is None:
        raise Refusal(422, "Tree or parent SHA does not exist")
    if request.token.who.endswith("[bot]") and not {"author", "committer", "signature"} & set(request.body):
        hub.signed.add(sha)
    return commit(hub, request, sha)


@route("GET", REPO + "/git/commits/{commit_sha}", "contents")
def commit(hub, request, commit_sha):
    tree, *parents = found(hub.plumb("log", "-1", "--format=%T %P", commit_sha)).split()
    signed = commit_sha in hub.signed
    return {
        "sha": commit_sha,
        "tree": {"sha": tree},
        "parents": [{"sha": parent} for parent in parents],
        "verification": {"verified": signed, "reason": "valid" if signed else "unsigned"},
    }


def _move(hub, ref, sha, old):
    moved = hub.plumb("update-ref", ref, sha, old) is not None
    hub.follow_branches()
    return moved


@route("POST", REPO + "/git/refs", "contents", 201)
def add_ref(hub, request):
    if not _move(hub, request.body["ref"], request.body["sha"], ""):
        raise Refusal(422, "Reference already exists")
    return {"ref": request.body["ref"], "object": {"sha": request.body["sha"]}}


@route("PATCH", REPO + "/git/refs/{ref}", "contents")
def move_ref(hub, request, ref):
    old, new = hub.plumb("rev-parse", "--verify", f"refs/{ref}"), request.body["sha"]
    if old is None:
        raise Refusal(422, "Reference does not exist")
    if not request.body.get("force") and hub.plumb("merge-base", "--is-ancestor", old, new) is None:
        raise Refusal(422, "Update is not a fast forward")
    _move(hub, f"refs/{ref}", new, old)
    return {"ref": f"refs/{ref}", "object": {"sha": new}}


def graphql(hub, request):
    """Recognised by name: the OpenAPI description does not cover GraphQL. A refusal is a 200 with `errors`."""
    query, given = request.body["query"], request.body["variables"]
    try:
        if "lastEditedAt" in query:
            request.needs("issues", "read")
            return {"data": {"repository": {"issue": {"lastEditedAt": hub.issues[given["number"]].edited_at}}}}
        request.needs("contents", "write")
        if "updateRefs" in query:
            (update,) = given["input"]["refUpdates"]
            if not _move(hub, update["name"], update["afterOid"], update["beforeOid"]):
                raise Refusal(422, "The ref is not at beforeOid")
            return {"data": {"updateRefs": {"clientMutationId": None}}}
        (name,) = (name for name in ("convertPullRequestToDraft", "markPullRequestReadyForReview") if name in query)
        request.needs("pull-requests", "write")
        if "Draft" in name and not hub.has_drafts:
            raise Refusal(422, "Draft pull requests are not supported in this repository.")
        hub.pulls[int(given["id"].removeprefix("N_"))].draft = "Draft" in name
        return {"data": {name: {"clientMutationId": None}}}
    except Refusal as refusal:
        kind = "FORBIDDEN" if refusal.status == 403 else "UNPROCESSABLE"
        return {"data": None, "errors": [{"type": kind, "message": refusal.body["message"]}]}
