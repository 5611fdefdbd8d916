"""Setting the exam: the examiner works in a copy of the base, from the issue alone, and never sees a patch."""

import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from school_actions.core.commands import CHORE
from school_actions.core.prose.exam import NO_EXAMINER
from school_actions.core.records.exam import Exam, ExamFile
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Outage
from school_actions.core.text import clip
from school_actions.languages.base import Edit
from school_actions.languages.registry import language_of
from school_actions.languages.roles import role_of_path
from school_actions.project.environment import prepare
from school_actions.project.trial import NO_TESTS, Trial, project_of, run_file
from school_actions.repo.texts import Texts
from school_actions.repo.trees import SUBMODULE, Trees
from school_actions.review.asking import Asker
from school_actions.review.case import Case
from school_actions.review.dialogue import Access, Crashed, Dialogue, Stopped
from school_actions.review.framing import Prompt, blocks, frame
from school_actions.review.placing import place
from school_actions.review.prompts import ISSUE_CHARS, SHELL
from school_actions.review.reply import UnreadableReply, read_exam
from school_actions.review.seats import ReviewUnavailable, Seat, seat_examiner
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed

FILES_PER_EXAM = 8
TURNS = 20
SHARE = 0.2  # of an attempt's budget, at most; it is asked for its answer at three quarters of that
_LISTED, _WORDS = 40, 200
_FORM = """\
Write three kinds of test, a few of each, in the project's framework and style:
1. The issue's own example, in a file of its own that you mark `shown`. It goes to whoever fixes the issue, and into \
the project, so it must pass the project's linters. Leave it out if the issue gives no example.
2. The same requirement with fresh inputs, and at its edges. These fail today, and stay hidden.
3. Behaviour nearby that works today and must not change, public names and parameters included. These pass today, \
and stay hidden.

Every solution that a maintainer would merge must pass. So assert only what the issue, the docs or today's behaviour \
demand: no wording, order, format or name that they leave open, and nothing private. Use inputs that the project's \
users really give, and leave out other faults that you come across. Each file is new, lies beside the project's tests, \
needs no network and stands alone. Keep tests of a name that does not exist yet apart from those of the third kind.

Your final answer is one JSON object and nothing else:

{"summary": "what is wrong or missing today, in one sentence",
 "tests": [{"path": "a new file", "content": "its whole text", "shown": false}],
 "purposes": [{"test": "its name", "checks": "the kind of behaviour, without its inputs", "basis": "issue|docs|today"}],
 "obsolete": ["the name of each existing test that the issue contradicts"],
 "chore": false}

`chore` is true only if the issue asks for no change of behaviour: a refactoring, a type, a comment, a translation. \
Leave `tests` empty if there is nothing that a test can check."""
_FILES = "Run your tests before you answer. For a file that you have written in the copy, you may leave `content` out."
_CHORE = "A maintainer has marked this as a chore: behaviour must not change. Write only tests of the third kind."


def set_exam(ctx: RunContext, case: Case, question: str = "") -> Exam:
    """Have the exam written, and run it on the base. An examiner that fails leaves an exam without files."""
    asker = Asker(ctx, case, SHARE)
    try:
        seat = seat_examiner(ctx.config, case)
        if seat is None:
            return Exam(problem=NO_EXAMINER)
        ctx.say(f"Asking {seat.label} for the exam")
        _, exam = asker.with_stand_ins(seat, partial(_Setting(ctx, case, prepare(ctx)).ask, asker), [])
        exam = exam.but(question=question)
    except (ReviewUnavailable, SetupFailed) as error:  # nothing was answered, so the next attempt asks again
        busy = error.outage if isinstance(error, ReviewUnavailable) and error.outage.is_busy else None
        exam = Exam(problem=f"The examiner could not work. {error}", outage=busy)
    except Stopped as error:
        exam = Exam(question=question, problem="The examiner used up its share of the budget.")
        exam = exam if error.stop.kind == "budget" else Exam(stop=error.stop)
    if stop := ctx.stop():  # runs that a hold cut short have shown nothing
        exam = exam.but(stop=stop, not_reproduced=[])
    if case.student_model in asker.refused_by:
        detail = f"Model {case.student_model} refused the issue on safety grounds. Add another model, or reword it."
        exam = exam.but(outage=Outage(kind="refusal", model=case.student_model, detail=detail))
    if exam.problem and not exam.outage and not case.sensitive:
        ctx.say(f"warning: there is no exam. {exam.problem}")
    clean = asker.sanitiser.record(exam.but(spend=asker.spend, refused_by=asker.refused_by), personal=False)
    # The examiner saw no secret, and with its made-up passwords blanked a test would test something else.
    return clean.but(files=exam.files)


class _Setting:
    def __init__(self, ctx: RunContext, case: Case, environment: Environment) -> None:
        self.ctx, self.case, self.environment = ctx, case, environment
        # The example goes to students of any model, so only a sensitive task's examiner sees what is sensitive.
        self.hidden = () if case.sensitive else tuple(ctx.config.sensitive.paths)
        self.ranked = _files_about(ctx.trees, ctx.trees.without(ctx.base, self.hidden), case.issue)
        self.is_chore = case.issue.has_label(CHORE)

    def ask(self, asker: Asker, seat: Seat) -> Exam:
        """Ask, and once more if the answer is unusable or a model's tests need mending. The better answer stands."""
        prompt = self._prompt(seat)
        usd, tokens = 0.75 * asker.budget.usd, 0.75 * asker.budget.tokens
        access = Access(self.ctx.base, self.hidden, TURNS, usd, tokens, asker.seconds)
        exam, remark = Exam(problem="The examiner gave no usable answer."), ""
        with asker.dialogue(seat, prompt, access) as dialogue:
            for _ in range(2):
                try:
                    written = read_exam(dialogue.answer(remark), prompt)
                except (Crashed, UnreadableReply) as error:
                    remark = f"\nYour last reply {error}. Send only the JSON object.\n"
                    if not self.case.sensitive:  # it may quote the tests, so it goes to the log and to no record
                        self.ctx.say(asker.sanitiser.text(f"The examiner, or its reply, {error}."))
                    continue
                except (ReviewUnavailable, Stopped):
                    if exam.files:
                        break
                    raise
                exam, faults = self._tried(written.but(files=self._placed(written.files, dialogue)))
                if not (faults and dialogue.may_go_on):
                    break
                results, _ = blocks({"your tests, on today's code": "\n\n".join(faults)})
                remark = f"{results}Mend what is your own mistake, and give your whole answer again."
        return exam

    def _prompt(self, seat: Seat) -> Prompt:
        tests = [path for path in self.ranked if role_of_path(path) == "test"]
        sources = [path for path in self.ranked if role_of_path(path) == "code"]
        commands = [f"in {project.path or 'the root'}: {project.test}" for project in self.environment.projects]
        data = {
            "the issue": clip(self.case.issue.text, ISSUE_CHARS),
            "the project's conventions": self.case.conventions,
            "how the tests are run": "\n".join(commands),
            "source files, the likeliest first": "\n".join(sources[:_LISTED]),
            "test files, the likeliest first": "\n".join(tests[: _LISTED // 2]),
        }
        role = Texts(self.ctx.trees, self.ctx.policy).role(seat.role)
        tools = [] if seat.command else [SHELL.format(copy="the project as it is today", turns=TURNS), _FILES]
        return frame("\n\n".join([role, _FORM, *tools]), data, _CHORE if self.is_chore else "Set the exam now.")

    def _placed(self, files: Sequence[ExamFile], dialogue: Dialogue) -> list[ExamFile]:
        """Give each file its text, and a path of its own that the base leaves free."""
        taken, placed = set(self.ctx.trees.entries(self.ctx.base)), []
        for file in sorted(files, key=lambda each: not each.shown)[:FILES_PER_EXAM]:
            content = file.content
            if not content and (done := dialogue.shell(f"cat -- {shlex.quote(file.path)}")).ok and not done.clipped:
                content = done.stdout
            if content.strip():
                moved = place(file.but(content=content), taken, self.ranked)
                placed.append(file.but(path=moved.path, content=moved.content))
                taken.add(placed[-1].path)
        return placed

    def _tried(self, exam: Exam) -> tuple[Exam, list[str]]:
        """Run the files on the base. Return the exam without those that can never run, and what looks wrong."""
        with ThreadPoolExecutor(3) as pool:
            trials = dict(zip(exam.files, pool.map(self._on_base, exam.files), strict=True))
        usable = {file: trial for file, trial in trials.items() if isinstance(trial, Trial)}
        faults = [f"{file.path}: {trial}" for file, trial in trials.items() if isinstance(trial, str)]
        faults += [f"{file.path}:\n{trial.problem}" for file, trial in usable.items() if not trial.results]
        asks_for_change = any(
            not trial.results or any(r.bad for r in trial.results.values()) for trial in usable.values()
        )
        chore = self.is_chore or (exam.chore and not asks_for_change)
        examples = [trial for file, trial in usable.items() if file.shown]
        passing = []
        if examples and not chore and all(trial.passed for trial in examples):
            passing = [test for trial in examples for test in trial.results]
            faults.append("The shown tests pass. If they are the issue's example, exactly, leave them as they are.")
        files = [file.but(shown=False) for file in usable] if chore else list(usable)
        problem = "" if files else "None of the examiner's tests can run." if trials else "The examiner wrote no test."
        return exam.but(files=files, chore=chore, not_reproduced=passing, problem=problem), faults

    def _on_base(self, file: ExamFile) -> Trial | str:
        """Return the file's trial, or why no patch could make it run."""
        project = project_of(file.path, self.environment.projects)
        if project is None:
            return "No test command covers it."
        trial = run_file(self.environment, self.ctx.base, file)
        if trial.results:
            return trial
        edit = Edit(file.path, None, file.content.encode())
        tree = self.ctx.trees.compose(self.ctx.base, {edit.path: edit.new})
        errors = language_of(project).compile([edit], self.environment, project, tree)
        if errors or trial.problem == NO_TESTS:
            return errors[0].message if errors else NO_TESTS
        return trial


def _files_about(trees: Trees, tree: str, issue: Issue) -> list[str]:
    """Return the files, those first that share the rarest words with the issue."""
    paths = [path for path, entry in trees.entries(tree).items() if entry.mode != SUBMODULE]
    words = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", issue.text, re.ASCII)))[:_WORDS]
    holders: dict[str, set[str]] = {}
    if words:
        found = trees.git.attempt("grep", "-zIowF", "-f", "-", tree, stdin="\n".join(words).encode()).stdout
        for row in set(found.splitlines()):
            name, _, word = os.fsdecode(row).partition("\0")
            holders.setdefault(word, set()).add(name.removeprefix(f"{tree}:"))
    weight: Counter[str] = Counter({path: 100 for path in paths if path in issue.text})
    for files in holders.values():
        weight.update(dict.fromkeys(files, round(10 * math.log(1 + len(paths) / len(files)))))
    return sorted(paths, key=lambda path: (-weight[path], path))
