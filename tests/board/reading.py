"""A built board as text, and a school in which every piece of outside text is one given string."""

import html
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from school_actions.core.records import audit
from school_actions.core.records.claim import Guidance, Hold
from school_actions.core.records.gate import Reason, Witness
from school_actions.core.records.review import ExamFiles, WrittenTest
from school_actions.core.records.task import Published
from school_actions.state import controls
from tests.support.sample_school import SHA, files_of, make_attempt, make_task

MARKUP = "<img src=x onerror=alert(1)></script><script>alert(2)</script>\"'><b id=planted>{{ 7*7 }} ]]> &amp; <!--"


@dataclass
class Built:
    folder: Path
    data: dict

    @property
    def index(self):
        return (self.folder / "index.html").read_text()

    @property
    def everything(self):
        return "\n".join(f"{path.name} {path.read_text()}" for path in self.folder.rglob("*") if path.is_file())

    def section(self, name):
        markup = re.search(rf'<section id="{name}"[^>]*>(.*?)</section>', self.index, re.DOTALL)[1]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())

    def timeline(self, key):
        name = re.search(rf'id="t-{key}" data-file="(\w+)"', self.index)[1]
        script = (self.folder / "board-details" / f"{name}.js").read_text()
        return json.loads(script[script.index("(") + 1 : script.rindex(")")])[key]


def wordy_task(text, **more):
    attempt = make_attempt("issue-1", 1, "small", "accepted", datetime.now(UTC))
    reason = Reason(code="regression", message=text, remedy=text, path=text, detail=text)
    tests = {"regressions": [text], "flaky": [text], "witnesses": [Witness(test=text, before=text)]}
    finding = attempt.review.findings[0].but(summary=text, path=text, detail=text)
    attempt = attempt.but(
        summary=text,
        entire=text,
        work=attempt.work.but(message=text, report=text, paths=["shop/cart.py", text], notes=[text]),
        gate=attempt.gate.but(reasons=[reason], notes=[reason], **tests),
        review=attempt.review.but(
            findings=[finding], exam=ExamFiles(files=[WrittenTest(path="t.py", content="HIDDEN-EXAM")])
        ),
    )
    task = make_task(1, text, [attempt], state="held", cause="approval", reason=text, **more)
    return task.but(
        issue=task.issue.but(body=text, labels=["private"]),
        guidance=[Guidance(by="maintainer", text=text)],
        published=Published(attempt=1, branch=text, head=SHA, pull=2, url="javascript:alert(3)"),
    )


def wordy_school(text):
    control = audit.Control(id="gate", rule=1, promise="The gate holds", status="broken", evidence=text)
    return files_of([wordy_task(text)], diff=f"+{text}") | {
        controls.HOLD: Hold(reason=text, by=text),
        audit.PATH: audit.Audit(at=datetime.now(UTC), controls=[control]),
        "data/consolidation/note.md": f"# {text}\n\n{text}\n",
    }
