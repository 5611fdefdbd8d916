"""The errors that reach a person as one message instead of a traceback."""


class SchoolError(Exception):
    """Something expected went wrong. The message names the cause and the fix."""

    exit_code = 1


class InputError(SchoolError):
    """Bad usage, config or input."""

    exit_code = 2


class NoTask(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no task {name}. `school report` lists them.")
