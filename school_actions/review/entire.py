"""The stage that runs `entire review`: sandboxed, through the gateway, with settings that the change cannot edit."""

import shutil
from dataclasses import replace
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.review import Entire, Finding
from school_actions.host import places
from school_actions.review.asking import Asker, Crashed, Stopped
from school_actions.review.case import Case, needs_zero_retention, reviewable
from school_actions.review.entire_copy import SCRIPT, make_copy
from school_actions.review.entire_report import read_report
from school_actions.review.reply import UnreadableReply
from school_actions.review.seats import ReviewUnavailable, usable_models
from school_actions.sandbox.base import GATEWAY, Job, Mount
from school_actions.workspace.context import RunContext

# Entire starts these itself. Node is here because most of them are installed with npm.
_HELPERS = ("claude", "codex", "opencode", "gemini", "node")


def run_entire(ctx: RunContext, case: Case) -> Entire:
    mode = ctx.config.review.entire
    if mode == "off":
        return Entire(status="not_run", note="`review.entire` is off.")
    if not reviewable(case.gate):
        return Entire(status="not_run", note="The change did not pass the gate.")
    installed = shutil.which("entire", path=ctx.environ.get("PATH", ""))
    if not installed and mode == "auto":
        return Entire(status="not_run", note="It is not installed.")
    case = replace(case, sensitive=needs_zero_retention(ctx, case))
    asker = Asker(ctx, case)
    try:
        if not installed:
            raise ReviewUnavailable(
                "`review.entire` is `required`, but `entire` is not on PATH. Install it, or set `auto`."
            )
        record = Entire(status="ran", findings=_ask_twice(ctx, case, asker))
    except ReviewUnavailable as error:
        record = Entire(status="unavailable", note=str(error), outage=error.outage)
    except Stopped as error:
        record = Entire(status="stopped", note=str(error), stop=error.stop)
    return asker.sanitiser.record(record.but(spend=asker.spend, sandbox=ctx.sandbox.name), personal=False)


def _ask_twice(ctx: RunContext, case: Case, asker: Asker) -> list[Finding]:
    model = _model(ctx, case)
    ctx.say("Running entire review")
    for _ in range(2):
        try:
            return read_report(_run(ctx, case, asker, model))
        except Crashed as error:
            trouble = f"it {error}"
        except UnreadableReply as error:
            trouble = f"its report {error}"
    raise ReviewUnavailable(
        f"`entire review` ran twice and gave no review: {trouble}. Check the `general` profile in "
        ".entire/settings.json, or set `review.entire: off`, then retry; the patch is kept."
    )


def _model(ctx: RunContext, case: Case) -> str | None:
    """A model whose protocol the profile's agent speaks, if there is one."""
    if not ctx.config.models:
        return None
    settings = ctx.trees.read(ctx.policy, ".entire/settings.json") or b""
    api = "openai" if b"codex" in settings and b"claude" not in settings else "anthropic"
    return min(usable_models(ctx.config, case), key=lambda name: ctx.config.models[name].api != api)


def _run(ctx: RunContext, case: Case, asker: Asker, model: str | None) -> str:
    asker.check_hold()
    with places.scratch(ctx.scratch) as folder, asker.gateway(model) as gateway:
        copy = folder / "repo"
        make_copy(ctx, case, ctx.config.hidden_from(model), copy)
        inside = ctx.sandbox.place(copy, "/review/repo")
        path, mounts = _programs(ctx, folder / "bin")
        done = ctx.sandbox.run(
            Job(
                ["sh", "-c", SCRIPT, "sh", f"{asker.seconds:.0f}s", path],
                cwd=inside,
                seconds=asker.seconds,
                mounts=[Mount(copy, inside, writable=True), *mounts],
                env={"CI": "true", "NO_COLOR": "1", "TERM": "dumb", **(gateway.env(GATEWAY) if gateway else {})},
                gateway=gateway.socket if gateway else None,
                stop=ctx.stop,
                keep=limits.JUDGE_REPLY_BYTES,
            )
        )
        asker.raise_if_cut_off(gateway)
    return asker.output_of(done)


def _programs(ctx: RunContext, links: Path) -> tuple[str, list[Mount]]:
    """A folder of links to Entire and its agents. Only the programs are mounted: their folders may hold anything."""
    links.mkdir()
    mounts = [Mount(links, ctx.sandbox.place(links, "/review/bin"))]
    for name in ("entire", *_HELPERS):
        if found := shutil.which(name, path=ctx.environ.get("PATH", "")):
            program = Path(found).resolve()
            whole = next((each for each in reversed(program.parents) if each.name == "node_modules"), program)
            mounts.append(Mount(whole, ctx.sandbox.place(whole, f"/review/programs/{name}/{whole.name}")))
            (links / name).symlink_to(Path(mounts[-1].target, program.relative_to(whole)))
    return mounts[0].target, mounts
