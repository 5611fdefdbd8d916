"""Running a project's tests and getting a result for each one."""
