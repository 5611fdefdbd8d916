"""An invented school of any size, on a real state branch. No model did any of this work."""

import os
import random
from datetime import UTC, datetime, timedelta

import yaml

from school_actions.core.records import audit
from school_actions.core.records.claim import Claim, Claimant, Claims, Guidance, Windows
from school_actions.core.records.gate import Gate, Reason, Witness
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import Row
from school_actions.core.records.memory import Episode
from school_actions.core.records.review import Finding, Review
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import LAST_CYCLE, Attempt, LastCycle, Published, Task
from school_actions.core.records.work import Step, Trajectory, Work
from school_actions.core.scoring import score_attempt
from school_actions.memory import store as memory_store
from school_actions.runtime.school import open_school
from school_actions.state import controls, ledger, tasks
from tests.support.repos import make_repo

SHA = "5" * 40
# Chance of success, and cost of an attempt.
STUDENTS = {"small": (0.6, 0.04), "medium": (0.8, 0.35), "large": (0.93, 1.2)}
CONFIG = {
    "models": {name: {"name": f"sample-{name}", "base_url": "https://models.invalid/v1"} for name in STUDENTS},
    "students": {name: {"agent": "command", "command": "true", "model": name} for name in STUDENTS},
    "limits": {"usd_per_day": 10},
}
DIFF = """\
diff --git a/shop/cart.py b/shop/cart.py
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -41,3 +41,3 @@ def total(items, discount):
     gross = sum(item.price * item.count for item in items)
-    return int(gross * (1 - discount))
+    return (gross * (1 - discount)).quantize(CENT, ROUND_HALF_UP)
"""
_TITLES = (
    "Totals are a cent short after a discount",
    "An empty cart crashes the checkout",
    "Search ignores accents",
    "The CSV export drops the last row",
    "A coupon can be used twice",
    "Stock goes negative on a refund",
    "Invoices show dates in the wrong time zone",
    "Paging skips items of equal price",
    "Gift cards ignore their expiry",
    "Weights in grams are read as kilograms",
    "Postcodes with a space are refused",
)
_CONTROLS = (
    "A patch that fails its tests is never published",
    "A student cannot see the model's key",
    "The hold stops spending",
    "An outsider's label does nothing",
    "Both statuses are required on the default branch",
)
_LESSONS = {
    "Changing shop/cart.py broke old tests": "Run tests/test_invoice.py before finishing.",
    "Money is Decimal, never float": "Round once, at the end, half up.",
    "What worked in shop/search.py": "Fold both the query and the index.",
}


def make_attempt(task, number, student, outcome, at, usd=0.1, difficulty="medium"):
    spend = Spend(usd=usd, calls=12, input_tokens=int((usd or 0) * 150_000) + 20_000, output_tokens=3000)
    claim = Claim(
        task=task,
        attempt=number,
        cycle=f"loop-{at:%Y%m%d-%H%M%S}",
        runner=Claimant(run="1"),
        started=at - timedelta(minutes=7),
        expires=at + timedelta(hours=1),
        reserved_usd=3,
        kind="ship",
        mode="no-mistakes",
        sensitive=False,
        role="Senior",
        domain="python",
        student=student,
        agent="command",
        model=student,
        model_name=f"sample-{student}",
        base=SHA,
        base_branch="main",
        policy=SHA,
        difficulty=difficulty,
        why="The lowest expected cost of a verified patch.",
    )
    work = Work(
        ending="done", message="Fixed, with a test.", tree=SHA, paths=["shop/cart.py"], seconds=250, spend=spend
    )
    gate, review = Gate(verdict="verified", base=SHA, tree=SHA, tests_run=214, seconds=38, sandbox="bwrap"), None
    if outcome == "accepted":
        gate = gate.but(witnesses=[Witness(test="tests/test_cart.py::test_half_cent", before="E  assert 899 == 900")])
        finding = Finding(judge="coo", severity="LOW", summary="The changelog lacks this.", path="CHANGES.md", line=1)
        review = Review(status="passed", judges=["cto", "coo"], findings=[finding])
        summary = "Verified, and no judge vetoed it."
    elif outcome == "unproven":
        summary = "No test fails before the change and passes after it."
        gate = gate.but(verdict="unproven", reasons=[Reason(code="no-witness", message=summary)])
    elif outcome == "declined":
        summary, gate = "Should a refund give back the shipping fee?", None
        work = work.but(ending="blocked", message=summary, tree=None, paths=[])
    else:
        summary = "1 test that passed on the base fails now."
        reason = Reason(code="regression", message=summary, detail="E  assert 1049 == 1050", remedy="Keep it passing.")
        gate = gate.but(verdict="failed", reasons=[reason], regressions=["tests/test_invoice.py::test_vat"])
    return Attempt(
        claim=claim,
        round=1,
        ended=at,
        outcome=outcome,
        summary=summary,
        spend=spend,
        score=score_attempt(outcome, gate, review),
        work=work,
        gate=gate,
        review=review,
    )


def make_task(number, title, attempts=(), at=None, **more):
    at = at or datetime.now(UTC)
    issue = Issue(title=title, body="An invented issue of the sample school.", source="github", number=number)
    facts = {"id": f"issue-{number}", "issue": issue, "digest": issue.digest, "asked_by": "maintainer"}
    return Task(**facts | {"created": at, "updated": at, "attempts": list(attempts)} | more)


def row_of(attempt):
    claim = attempt.claim
    return Row(
        task=claim.task,
        attempt=claim.attempt,
        at=attempt.ended,
        difficulty=claim.difficulty,
        student=claim.student,
        agent=claim.agent,
        model=claim.model_name,
        outcome=attempt.outcome,
        score=attempt.score,
        spend=attempt.spend,
        charged_usd=attempt.spend.usd or claim.reserved_usd,
    )


def episode_of(task, attempt, diff=DIFF):
    steps = [Step(kind="command", text="python -m pytest -q"), Step(kind="output", text="214 passed")]
    return Episode(
        task=task.id,
        attempt=attempt.number,
        at=attempt.ended,
        title=task.issue.title,
        diff=diff,
        student=attempt.claim.student,
        outcome=attempt.outcome,
        trajectory=Trajectory(agent="command", steps=steps),
    )


def files_of(stored, diff=DIFF):
    """Tasks, with their ledger and the episodes that memory would still have."""
    files = {f"{tasks.FOLDER}/{task.id}.json": task for task in stored}
    attempts = [(task, attempt) for task in stored for attempt in task.attempts]
    for start in range(0, len(attempts), ledger.ROWS_PER_FILE):
        rows = (row_of(attempt).model_dump_json() for _, attempt in attempts[start : start + ledger.ROWS_PER_FILE])
        files[f"{ledger.FOLDER}/{start // ledger.ROWS_PER_FILE + 1:06}.jsonl"] = "\n".join(rows) + "\n"
    episodes = (episode_of(task, attempt, diff) for task, attempt in attempts[-60:] if attempt.gate)
    return files | {memory_store.episode_path(episode): episode for episode in episodes}


def store(repo, files):
    """Commit records or text to the state branch as they are, so also what the school would never write."""
    texts = {path: each if isinstance(each, str) else each.model_dump_json(indent=1) for path, each in files.items()}
    with open_school(repo, os.environ, configured=False) as school:
        school.state.update("Sample", lambda state: state.changed.update({p: t.encode() for p, t in texts.items()}))
    return repo


def _history(attempts, now):
    dice, stored, made = random.Random(4), [], 0
    while made < attempts:
        number, tried = len(stored) + 1, []
        at = now - timedelta(days=40 * (1 - made / attempts) ** 1.1, hours=dice.uniform(3, 5))
        level = dice.randrange(3)
        while not tried or tried[-1].outcome != "accepted":
            student = list(STUDENTS)[min(2, level + len(tried))]
            chance, usd = STUDENTS[student]
            outcome = "accepted" if len(tried) == 3 or dice.random() < chance else "rejected"
            cost, difficulty = usd * dice.uniform(0.5, 1.5), ("easy", "medium", "hard")[level]
            tried.append(make_attempt(f"issue-{number}", len(tried) + 1, student, outcome, at, cost, difficulty))
        made += len(tried)
        shipped = Published(attempt=len(tried), branch=f"school/issue-{number}", head=SHA, pull=number + 500)
        done = {"state": "done", "reason": tried[-1].summary, "fate": "merged" if made < attempts - 2 else None}
        stored.append(make_task(number, _TITLES[number % len(_TITLES)], tried, at, published=shipped, **done))
    return stored


def _present(first, now):
    def task(offset, title, minutes, tries, **more):
        at, name = now - timedelta(minutes=minutes), f"issue-{first + offset}"
        made = [make_attempt(name, n, who, how, at, STUDENTS[who][1]) for n, (who, how) in enumerate(tries, 1)]
        return make_task(first + offset, title, made, at, **{"reason": made[-1].summary if made else ""} | more)

    tries = [("small", "rejected"), ("medium", "unproven")]
    hint = [Guidance(by="maintainer", text="Keep the old column order.")]
    waits = {"not_before": now + timedelta(hours=2), "reason": "The window of `large` is exhausted."}
    return [
        task(0, "Refunds leave the order open", 150, [("medium", "declined")], state="held", cause="question"),
        task(1, "Speed up the monthly report", 70, tries, state="held", cause="approval", guidance=hint),
        task(2, "Two checkouts can buy the last item", 30, [("medium", "rejected")], **waits),
        task(3, "Receipts omit the VAT number", 4, [], state="working", reason="Attempt 1 is under way."),
    ]


def sample_school(folder, attempts):
    """A repository whose school has made at least this many attempts, and has tasks in every state."""
    now = datetime.now(UTC)
    past = _history(attempts, now)
    present = _present(len(past) + 1, now)
    probed = [
        audit.Control(id=f"sample-{n}", rule=n, promise=promise, status="in_force", evidence="Invented.")
        for n, promise in enumerate(_CONTROLS, 1)
    ]
    files = files_of([*past, *present]) | {
        controls.CLAIMS: Claims(claims=[make_attempt(present[-1].id, 1, "small", "accepted", now).claim]),
        controls.WINDOWS: Windows(until={"large": now + timedelta(minutes=130)}),
        audit.PATH: audit.Audit(at=now - timedelta(days=2), controls=[*probed[:-1], probed[-1].but(status="unknown")]),
        LAST_CYCLE: LastCycle(at=now - timedelta(minutes=12)),
    }
    files |= {
        f"{memory_store.LESSONS}/{memory_store.slug(title)}.md": f"# {title}\n\n{text}\n"
        for title, text in _LESSONS.items()
    }
    return store(make_repo(folder, {".github/school.yml": yaml.safe_dump(CONFIG)}), files)
