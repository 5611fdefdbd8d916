"""What a workflow run was asked to do: its event file and inputs, as one typed request."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from school_actions.core.commands import HOLD, SCOUT, SHIP, Command, Name, TaskRequest, parse_command
from school_actions.core.errors import InputError
from school_actions.core.issue_file import check_task_id, task_id
from school_actions.forge import shapes
from school_actions.forge.base import Forge
from school_actions.forge.shapes import Json

Ask = TaskRequest | Command
BY_LABEL = "label-"  # how the id of an event starts when a label gave the command
_SWITCHES: dict[str, Name] = {"hold": "hold", "release": "release"}


@dataclass(frozen=True)
class Inputs:
    """Where one is given, it outranks the event."""

    task: str = ""
    issue: str = ""
    switch: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Event:
    name: str
    payload: Json
    run: str | None  # the same when the run is repeated
    workflow: str | None  # the caller's file
    repeated: bool = False

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Event":
        path = environ.get("GITHUB_EVENT_PATH")
        try:
            payload = json.loads(Path(path).read_bytes()) if path else {}
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"The event file cannot be read ({error}). Under act, check the file after -e.") from error
        if not isinstance(payload, dict):
            raise InputError("The event file must hold a JSON object. Under act, check the file after -e.")
        workflow = environ.get("GITHUB_WORKFLOW_REF", "").partition("/.github/workflows/")[2].partition("@refs/")[0]
        name, repeated = environ.get("GITHUB_EVENT_NAME", ""), environ.get("GITHUB_RUN_ATTEMPT", "1") not in ("", "1")
        return cls(name, payload, environ.get("GITHUB_RUN_ID"), workflow or None, repeated)

    def ask(self, inputs: Inputs, forge: Forge) -> Ask | None:
        """None for an event that asks nothing of the school."""
        try:
            asked = self._from_inputs(inputs, forge) or self._from_label() or self._from_comment() or self._from_run()
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(
                f"The {self.name} event is not as GitHub sends it ({type(error).__name__}: {error}). "
                "Under act, give it an issue with a number and a title, and a label or a comment."
            ) from error
        return asked and replace(asked, workflow=self.workflow)

    @property
    def _sender(self) -> str:
        """Empty if the event names nobody, and nobody has no permission."""
        return shapes.login_of(self.payload.get("sender"))

    def _from_inputs(self, inputs: Inputs, forge: Forge) -> Ask | None:
        # GitHub lets only writers dispatch, and a schedule is part of the default branch.
        sender = None if self.name == "schedule" else self._sender
        if inputs.switch not in ("", "none"):
            if inputs.switch not in _SWITCHES:
                raise InputError(f"The input `switch` is {inputs.switch!r}. Give `hold` or `release`.")
            if inputs.switch == "release" and self.repeated:
                raise InputError("A run that is repeated could lift a newer hold. Start the workflow anew to release.")
            checked = None if self.name == "workflow_dispatch" else sender
            return Command(_SWITCHES[inputs.switch], f"all {inputs.reason}".strip(), sender=checked, by=self._sender)
        if inputs.task:
            return TaskRequest("resume", check_task_id(inputs.task))
        if not inputs.issue:
            return None
        if not (number := inputs.issue.removeprefix("#")).isdecimal():
            raise InputError(f"The input `issue` is {inputs.issue!r}. Give an issue's number.")
        own = self.payload.get("issue")
        issue = shapes.issue_of(own) if own and own["number"] == int(number) else forge.issue(int(number))
        return TaskRequest(
            "start", task_id(issue), issue, sender, event=self.run and f"run-{self.run}", at=datetime.now(UTC)
        )

    def _from_label(self) -> Ask | None:
        action = self.payload.get("action")
        if self.name != "issues" or action not in ("labeled", "unlabeled") or shapes.is_bot(self.payload.get("sender")):
            return None
        label, issue = self.payload["label"]["name"].casefold(), shapes.issue_of(self.payload["issue"])
        event = self.run and f"{BY_LABEL}{self.run}"
        if label == HOLD:
            name: Name = "hold" if action == "labeled" else "release"
            return Command(name, number=issue.number, issue=issue, sender=self._sender, event=event)
        if action == "labeled" and label in (SHIP, SCOUT) and issue.open:
            labelled = issue if issue.has_label(label) else issue.but(labels=[*issue.labels, label])
            return TaskRequest("start", task_id(issue), labelled, self._sender, event=event)
        return None

    def _from_comment(self) -> Command | None:
        if self.name != "issue_comment" or self.payload.get("action") != "created":
            return None
        comment, thread = self.payload["comment"], self.payload["issue"]
        parsed = parse_command(shapes.text_of(comment, "body"))
        if parsed is None or shapes.is_bot(self.payload.get("sender")):
            return None
        return Command(
            *parsed,
            number=int(thread["number"]),
            on_pull=bool(thread.get("pull_request")),
            issue=shapes.issue_of(thread),
            sender=self._sender,
            event=f"comment-{comment.get('id', self.run)}",
            at=datetime.fromisoformat(comment["created_at"]) if comment.get("created_at") else None,
        )

    def _from_run(self) -> Command | None:
        """A wake-up, or the end of the repository's own CI. It says only at which branch to look."""
        run = self.payload["workflow_run"] if self.name == "workflow_run" else None
        if run is None or run["conclusion"] in ("skipped", "action_required") or not run["head_branch"]:
            return None
        return Command("wake", run["head_branch"])
