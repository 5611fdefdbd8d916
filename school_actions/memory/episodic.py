"""Layer 2: the most similar earlier attempts, with what the gate and the judges said of them."""

from collections import Counter
from collections.abc import Collection, Mapping

from school_actions.core.files import Files
from school_actions.core.records.memory import Episode, Item
from school_actions.core.text import clip, count, one_line
from school_actions.memory import store, words
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.query import LayerResult, Query

_MOST = 3
_ALIKE = 0.3
_SAME_FILE = 0.2  # only orders those that are alike: a busy file has many unrelated issues
_TEMPLATE_TASKS = 6
_READ = 8000
# An outage or a stop says nothing about the task.
_TELLING = ("accepted", "unproven", "rejected", "no_work", "crashed", "declined")


def gather(state: Files, query: Query, likely: Collection[str]) -> LayerResult:
    stored, broken = store.read_episodes(state)
    hidden_paths = HiddenPaths(query.hidden)
    usable = {
        path: episode
        for path, episode in stored.items()
        if episode.outcome in _TELLING and episode.task != query.task and not hidden_paths.covers_episode(episode)
    }
    issues = {each.task: words.terms(clip(f"{each.title}\n{each.issue}", _READ)) for each in usable.values()}
    holders = Counter(term for terms in issues.values() for term in terms)
    # Words that most issues share come from the issue template.
    common = {term for term, n in holders.items() if len(issues) >= _TEMPLATE_TASKS and n > len(issues) / 2}

    def own(terms: Mapping[str, int]) -> dict[str, int]:
        return {term: times for term, times in terms.items() if term not in common}

    title, text = words.terms(query.issue.title), own(words.terms(clip(query.issue.text, _READ)))
    scored = []
    for age, (path, episode) in enumerate(reversed(usable.items())):
        alike = max(words.likeness(title, words.terms(episode.title)), words.likeness(text, own(issues[episode.task])))
        shared = [file for file in episode.paths if file in likely]
        if alike >= _ALIKE:
            score = alike + _SAME_FILE * bool(shared)
            why = f"its issue is {alike:.0%} alike" + (f", and it changed {shared[0]}" if shared else "")
            scored.append((-score, age, path, why))
    chosen: dict[tuple[str, str], Item] = {}  # of one task, the newest attempt with each outcome
    for _, _, path, why in sorted(scored):
        episode = usable[path]
        chosen.setdefault(
            (episode.task, episode.outcome), Item(source=path, text=account(episode), why=why, kind="episode")
        )
    why_empty = f"none of {count(len(stored), 'earlier attempt')} is similar" if stored else "no attempt is stored yet"
    return LayerResult(list(chosen.values())[:_MOST], why_empty, [file.note() for file in broken])


def account(episode: Episode) -> str:
    """What happened, leaving out what the student said about it."""
    head = ", ".join(filter(None, [f"attempt {episode.attempt}", episode.cycle]))
    lines = [f'"{one_line(episode.title, 120)}" ({head}): {episode.outcome}.']
    if episode.overruled:
        lines.append("A person later rejected or reverted it.")
    if episode.paths:
        lines.append(f"Changed: {one_line(', '.join(episode.paths[:6]), 240)}")
    if gate := episode.gate:
        lines.append(f"Gate: {gate.verdict}.")
        lines += [f"- {reason.code}: {one_line(reason.message, 200)}" for reason in gate.reasons[:3]]
        for label, tests in (("Broke", gate.regressions), ("Failed before and passed after", gate.fail_to_pass)):
            lines += [f"- {label}: {one_line(', '.join(tests[:3]), 240)}"] * bool(tests)
    standing = sorted((each for each in episode.findings if each.proof != "refuted"), key=lambda f: not f.vetoes)
    for finding in standing[:3]:
        where = f" in {one_line(finding.path, 100)}" if finding.path else ""
        lines.append(f"Judge {finding.judge}, {finding.severity}{where}: {one_line(finding.summary, 200)}")
    return "\n".join(lines)
