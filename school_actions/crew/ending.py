"""How a run ended, from all its signals. Any error signal outranks a success signal."""

from collections.abc import Sequence

from school_actions.agents import protocol
from school_actions.agents.adapters.base import Agent, Transcript
from school_actions.agents.exchange import Exchange
from school_actions.agents.protocol import StatusLine
from school_actions.core import limits
from school_actions.core.records.work import Step, Trajectory, Work
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import clip, printable
from school_actions.host.process import Finished

MESSAGE_CHARACTERS = 12_000
_QUOTE_CHARACTERS = 1500
_STEP_CHARACTERS = 16_000
_MARGIN = 32_000
_STEP_OVERHEAD = 64  # a step's keys and punctuation, when stored
_CUT_SHORT = {
    "stopped": "The student was stopped.",
    "flood": f"The student printed more than {limits.OUTPUT_FLOOD_BYTES // limits.MIB} MiB.",
    "memory": "The student used more memory than the sandbox allows (`verify.memory_mb`).",
}


def debrief(
    name: str, agent: Agent, exchange: Exchange, finished: Finished, sanitiser: Sanitiser, *, scout: bool
) -> tuple[Work, Trajectory]:
    """All that the student said; its files are taken elsewhere."""
    transcript, statuses = agent.read(exchange, finished), exchange.statuses()
    work = conclude(finished, statuses, transcript, sanitiser)
    if overflow := exchange.overflow():
        work = work.but(ending="failed", message=overflow)
    elif scout:
        # One that finished without writing the file may have given its report as its last message.
        written = printable(exchange.read(exchange.report, limits.REPORT_BYTES)).strip()
        spoken = printable(transcript.reply).strip() if work.ending == "done" else ""
        work = work.but(report=written or spoken or None)
    return work, trajectory(name, transcript.steps, statuses, sanitiser)


def conclude(finished: Finished, statuses: Sequence[StatusLine], transcript: Transcript, sanitiser: Sanitiser) -> Work:
    given = [status for status in (protocol.terminal(statuses), transcript.status) if status]
    status = next((status for status in given if status.verb != "done"), given[0] if given else None)
    said = next((step.text for step in reversed(transcript.steps) if step.text.strip()), finished.output)

    def quoting(cause: str) -> str:
        last = f" Its last status was `{statuses[-1]}`." if statuses else ""
        quote = _excerpt(said, _QUOTE_CHARACTERS, sanitiser)
        return cause + last + (f" Its last output:\n{quote}" if quote else "")

    if finished.ended == "timeout":
        return Work(
            ending="timeout",
            message=quoting(f"The student was ended at its time limit, after {finished.seconds:.0f} s."),
        )
    if finished.ended != "exit":
        return Work(ending="failed", message=quoting(transcript.error or _CUT_SHORT[finished.ended]))
    if status and status.verb != "done":
        return Work(ending="blocked" if status.verb == "blocked" else "failed", message=status.text)
    if transcript.error:
        return Work(ending="failed", message=transcript.error)
    if finished.code:
        said = finished.stderr.strip() or said
        return Work(ending="failed", message=quoting(f"The student exited with code {finished.code}."))
    if status:
        return Work(ending="done", message=status.text)
    return Work(ending="silent", message=quoting("The student ended without `done:`, `blocked:` or `failed:`."))


def trajectory(agent: str, steps: Sequence[Step], statuses: Sequence[StatusLine], sanitiser: Sanitiser) -> Trajectory:
    """Sanitised, and within its limit: a long run keeps its start and its end."""
    whole = [*steps, *(Step(kind="status", text=str(status)) for status in statuses)]
    whole = [step for step in whole if step.text.strip()]
    head = _fitting(whole, sanitiser)
    tail = _fitting(whole[len(head) :][::-1], sanitiser)[::-1]
    missing = len(whole) - len(head) - len(tail)
    gap = [Step(kind="output", text=f"[... {missing} steps left out ...]")] if missing else []
    return Trajectory(agent=agent, steps=[*head, *gap, *tail])


def _excerpt(text: str, size: int, sanitiser: Sanitiser) -> str:
    """Half a secret is no longer recognised, so the cut that shows comes after redaction. The first only saves time."""
    text = printable(text).rstrip()
    if len(text) <= size + 2 * _MARGIN:
        return clip(sanitiser.text(text), size)
    half, reach = size // 2, size // 2 + _MARGIN
    start, end = sanitiser.text(text[:reach])[:half], sanitiser.text(text[-reach:])[-half:]
    return f"{start}\n[... about {len(text) - size} characters left out ...]\n{end}"


def _fitting(steps: Sequence[Step], sanitiser: Sanitiser) -> list[Step]:
    """The first steps, as many as fill half the limit."""
    kept, room = [], limits.TRAJECTORY_BYTES // 2 - 4 * _STEP_OVERHEAD
    for step in steps:
        clean = step.but(text=_excerpt(step.text, _STEP_CHARACTERS, sanitiser))
        room -= len(clean.model_dump_json().encode()) + _STEP_OVERHEAD
        if room < 0:
            break
        kept.append(clean)
    return kept
