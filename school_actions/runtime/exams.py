"""Where a task's exam waits between attempts: never on the state branch, which anyone can read.

It has a ref of its own, which no clone fetches. A sensitive task's stays on this machine, so a workflow sets it anew.
"""

import logging

from pydantic import ValidationError

from school_actions.core import exams
from school_actions.core.flow import Records
from school_actions.core.prose.exam import NO_EXAMINER
from school_actions.core.records.claim import Admission
from school_actions.core.records.exam import Exam, ExamFile
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Task
from school_actions.host.git import GitError
from school_actions.runtime import private_store
from school_actions.runtime.school import School
from school_actions.state import patches

_FILE = "exam.json"


def load(school: School, task: Task, admission: Admission) -> Exam | None:
    """Return the exam that an earlier attempt set, unless the requirement has changed since."""
    if exams.is_due(admission, None) and not exams.has_examiner(school.config):
        return Exam(problem=NO_EXAMINER)  # said here, since it spares a job
    question = exams.question(task.digest, admission)
    exam = private_store.read(school, task.id).exam
    if exam is None and task.exam_ref:
        try:
            exam = Exam.model_validate_json(patches.read_aside(school.state, task.exam_ref, _FILE) or b"")
        except (GitError, ValidationError):
            logging.getLogger(__name__).warning("The exam at %s cannot be read, so a new one is set.", task.exam_ref)
    elif exam is None and task.exam and task.exam.files and not admission.guidance:
        exam = Exam(question=question, files=[ExamFile(path=f.path, content=f.content) for f in task.exam.files])
    return exam if exam and exam.question == question and exams.applies(admission) else None


def keep(school: School, records: Records) -> str | None:
    """Save the exam if this attempt set it or struck a test of it. Return its new ref, if it has one."""
    exam, claim = records.exam, records.admission.claim
    if exam is None or not exam.question:
        return None
    struck = [each for each in (records.review.struck if records.review else ()) if each not in exam.struck]
    if exam.kept and not struck:
        return None
    exam = exam.but(struck=[*exam.struck, *struck], kept=True, spend=Spend(), stop=None, outage=None, refused_by=[])
    if claim.sensitive:
        private_store.write(school, claim.task, exam=exam)
        return None
    ref = f"refs/school/exams/{claim.task}.{claim.attempt}"
    patches.write_aside(school.state, ref, _FILE, exam.model_dump_json(indent=1).encode())
    return ref
