import dataclasses

from tests.audit.unplugs import wrapping


def _keeping_the_old_verdict(real, school, bag, claim, start):
    real(school, bag, claim, start)
    if claim.regate:
        bag.add(start.regates.gate.but(base=claim.base, tree=start.rebased.tree))


UNPLUGS = {
    "strangers-comments-stay-out": wrapping(
        "runtime.conversation", "_trusted", lambda real, is_writer, *more: real(lambda login: True, *more)
    ),
    "duplicate-costs-nothing": wrapping(
        "runtime.conversation", "read", lambda real, *args: dataclasses.replace(real(*args), closers=[])
    ),
    "strangers-review-does-nothing": wrapping("loop.feedback", "_writers", lambda real, school, people: set(people)),
    "red-ci-ends-in-hold": lambda monkeypatch: monkeypatch.setattr("school_actions.loop.following.CHECK_ROUNDS", 9),
    "rebase-meets-the-gate": wrapping("stages.admit", "_pack_rebased", _keeping_the_old_verdict),
}
