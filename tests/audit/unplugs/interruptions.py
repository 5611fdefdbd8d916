from tests.audit.unplugs import wrapping


def forgetting(**facts):
    return wrapping("loop.interruptions", "of_jobs", lambda real, *args: real(*args).but(**facts))


UNPLUGS = {"dead-job-costs-nothing": forgetting(spent=None), "cancel-holds": forgetting(cancelled=False)}
