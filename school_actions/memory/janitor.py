"""The Janitor: retires the lessons that no longer hold, and keeps memory small."""

from collections.abc import Callable, Collection, Mapping

from school_actions.core.files import Draft
from school_actions.core.records.memory import Episode, Sighting, Trace
from school_actions.memory import facts
from school_actions.memory.vault import Vault

TRAJECTORIES_KEPT = 60
LESSONS_KEPT = 200
CLEAN_RUNS = 3  # verified changes to a lesson's files, with no relapse, that outweigh its warning


def withdraw(vault: Vault, wrong: Callable[[Trace, Sighting], bool]) -> None:
    """Take evidence out of lessons, and retire those that have none left."""
    for path, trace in vault.ours().items():
        left = [sighting for sighting in trace.sightings if not wrong(trace, sighting)]
        if not left:
            vault.retire(path)
        elif gone := len(trace.sightings) - len(left):
            vault.keep(path, trace.but(sightings=left, seen=trace.seen - gone))


def weigh(vault: Vault, episode: Episode) -> None:
    """Let a new attempt contradict what earlier ones taught."""
    if (gate := episode.gate) is None:
        return
    refuted = {(facts.fault_kind(each.kind), each.path) for each in episode.findings if each.proof == "refuted"}

    def contradicted(trace: Trace, sighting: Sighting) -> bool:
        tests = set(sighting.tests)
        if trace.kind == "flaky":  # the gate has since relied on them
            return episode.outcome == "accepted" and tests <= set(gate.fail_to_pass)
        if trace.kind == "slipped":
            same = trace.subject and any((trace.subject, path) in refuted for path in trace.files)
            return bool(same) and not sighting.demonstrated
        return bool(tests) and tests <= set(gate.flaky)  # what they seemed to show was chance

    withdraw(vault, contradicted)
    if episode.outcome != "accepted":
        return
    for path, trace in vault.ours().items():
        if trace.kind in ("broke", "refused") and set(trace.files) & set(episode.paths):
            if trace.clean_runs + 1 >= CLEAN_RUNS:
                vault.retire(path)
            else:
                vault.keep(path, trace.but(clean_runs=trace.clean_runs + 1))


def retire_orphans(vault: Vault, existing: Collection[str]) -> None:
    for path, trace in vault.ours().items():
        here = any(file in existing for file in trace.files)
        if (trace.landed and not here) or any(file not in existing for file in trace.test_files):
            vault.retire(path)
        elif here and not trace.landed:  # until then its files may be waiting in a pull request
            vault.keep(path, trace.but(landed=True))


def prune(draft: Draft, vault: Vault, episodes: Mapping[str, Episode]) -> None:
    """`episodes` are consolidated, and come oldest first."""
    for path in list(episodes)[:-TRAJECTORIES_KEPT]:
        draft.delete(path)
    ours = vault.ours()
    for path in sorted(ours, key=lambda path: (ours[path].sightings[0].at, path))[:-LESSONS_KEPT]:
        vault.retire(path)
