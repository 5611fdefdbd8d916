from school_actions.core.records.exam import Marks
from school_actions.core.records.review import Strike
from tests.audit.unplugs import replacing, wrapping


def strikes_all(marks, *_):
    return [Strike(test=mark.test, path=mark.path, why="") for mark in marks.failures]


UNPLUGS = {
    "example-alone-rejected": replacing("gate.exam.mark", lambda *args: Marks()),
    "lost-exam-is-no-pass": replacing("core.exams.is_due", lambda *args: False),
    "silence-strikes-nothing": replacing("core.exams.strikes", strikes_all),
    "reproduce-before-spending": wrapping(
        "review.examiner", "set_exam", lambda real, *args: real(*args).but(not_reproduced=[])
    ),
}
