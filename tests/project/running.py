"""Short ways to run something in a prepared copy."""

from dataclasses import replace

from tests.support.repos import commit


def sh(environment, script, tree=None):
    """The output of a script that must succeed in the first project."""
    with environment.workspace(tree or environment.ctx.base) as workspace:
        done = workspace.run(["sh", "-ec", script], seconds=120, project=environment.projects[0])
    assert done.ok, done.output
    return done.stdout.strip()


def value(environment, module, expression, tree=None):
    """An expression's value, imported from another folder, so that the current one cannot help."""
    return sh(environment, f"cd /tmp; python -c 'import {module}; print({expression})'", tree)


def later(ctx, files):
    """A later command on the same repository, after one more commit."""
    base = commit(ctx.trees.user.folder, files)
    (scratch := ctx.scratch / base).mkdir()
    return replace(ctx, base=base, policy=base, scratch=scratch)
