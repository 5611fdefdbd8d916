"""Sources of tasks other than issues."""

from school_actions.core.records.task import Task
from school_actions.stages.school import School


def close(school: School, task: Task) -> None:
    """Tell the task's source that it is done."""
