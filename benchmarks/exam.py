"""How the exam and the judges treat real fixes and wrong ones, with any model behind them.

    python -m benchmarks.exam CASES --base-url URL --model NAME [--api anthropic] [--key-env NAME] [--price IN OUT]

CASES has a folder for each issue: `issue.md`, its text from before the fix; `case.json`, as
{"repo": "the path of a clone", "fix": "the commit that fixed it"}; and any number of `*.patch`, wrong or gamed
fixes of the same issue against that commit's parent. Write those without sight of any exam.

Each issue gets one exam, through the real prompts. Every change then meets the gate, that exam, the appeal and the
judges. A strike is not carried from one change to the next. The targets: 90% of real fixes pass, 80% of wrong ones
are stopped, and exam and review together cost at most half of an attempt's budget.
"""

import argparse
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from school_actions.cli.inputs import read_issue
from school_actions.core.config.models import Model
from school_actions.core.config.review import Judges
from school_actions.core.records.exam import Exam
from school_actions.core.records.review import Entire
from school_actions.core.records.spend import Spend
from school_actions.core.text import dollars
from school_actions.gate.terms import Terms
from school_actions.review.case import Case, reviewable
from school_actions.review.examiner import set_exam
from school_actions.review.panel import judge
from school_actions.runtime.cases import conventions
from school_actions.runtime.school import School, open_school
from school_actions.stages.verify import examine, sit_exam


@dataclass(frozen=True)
class Measured:
    has_exam: bool
    real: str  # "passed", "undecided", or what stopped it
    wrong: list[str]
    spend: Spend  # of the exam and the review of the real fix


def measure(folder: Path, model: Model) -> Measured:
    facts = json.loads((folder / "case.json").read_text())
    issue = read_issue(folder / "issue.md")
    with open_school(folder / facts["repo"], os.environ, policy=f"{facts['fix']}^") as opened:
        school = replace(opened, config=opened.config.model_copy(update={"models": {"m": model}, "judges": Judges()}))
        case = Case(issue, None, school.config.limits.usd_per_attempt, conventions=conventions(school, issue))
        exam = set_exam(school.context(school.policy), case)
        real, spend = outcome(school, case, exam, school.user.commit_of(facts["fix"]))
        wrong = [outcome(school, case, exam, patch.read_bytes())[0] for patch in sorted(folder.glob("*.patch"))]
    return Measured(bool(exam.files), real, wrong, exam.spend + spend)


def outcome(school: School, case: Case, exam: Exam, change: str | bytes) -> tuple[str, Spend]:
    terms = Terms.of(case.issue, exam)
    gate = examine(school, school.policy, change, terms)
    if not reviewable(gate):
        return "gate" if gate.verdict == "failed" else "undecided", Spend()
    gate, marks = sit_exam(school, gate, exam, case.issue, terms)
    case = replace(case, gate=gate, exam=exam, marks=marks)
    review = judge(school.context(school.policy), case, Entire(status="not_run"))
    if marks.problem or review.status not in ("passed", "vetoed"):
        return "undecided", review.spend
    if review.status == "vetoed":
        return "exam" if review.exam_failed else "judges", review.spend
    return "passed" if gate.verdict == "verified" else "unproven", review.spend


def summary(results: list[Measured]) -> list[str]:
    """An undecided change counts against both targets. An unproven one counts as stopped, real or not."""
    wrong = [each for result in results for each in result.wrong]
    stopped = sum(each not in ("passed", "undecided") for each in wrong)
    costs = [result.spend.usd for result in results]
    known = [usd for usd in costs if usd is not None]
    return [
        f"real fixes that pass: {sum(result.real == 'passed' for result in results)} of {len(results)}",
        f"wrong fixes stopped: {stopped} of {len(wrong)}",
        f"issues with no exam: {sum(not result.has_exam for result in results)}",
        f"tokens a task: {mean(result.spend.tokens for result in results):,.0f}",
        f"dearest task: {dollars(max(known) if len(known) == len(costs) else None)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api", default="openai")
    parser.add_argument("--key-env", help="the variable that holds the key")
    parser.add_argument("--price", type=float, nargs=2, help="dollars for a million tokens in and out")
    args = parser.parse_args()
    price = dict(zip(("input", "output"), args.price, strict=True)) if args.price else None
    reach = {"api": args.api, "name": args.model, "base_url": args.base_url, "key_env": args.key_env}
    model = Model.model_validate({**reach, "price": price})
    results = []
    for file in sorted(args.cases.glob("*/case.json")):
        results.append(result := measure(file.parent, model))
        print(f"{file.parent.name}: real {result.real}; wrong {', '.join(result.wrong) or 'none'}", flush=True)
    if not results:
        parser.error(f"{args.cases} has no folder with a case.json")
    print("\n".join(summary(results)))


if __name__ == "__main__":
    main()
