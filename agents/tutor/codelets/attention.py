"""Attention codelets: each gathers related percepts into coalitions that bid for the broadcast."""

from collections.abc import Iterator

from rightseat.agents.task.model import Task
from rightseat.agents.tutor.memory import SECOND, WorkingMemory
from rightseat.bus.messages import Coalition

_SEVERITY = {None: 1.0, "minor": 2.0, "major": 4.0}
_URGENCY = 0.25  # salience gained for each second of waiting, so that nothing starves


def danger(task: Task, memory: WorkingMemory, now: int) -> Iterator[Coalition]:
    if cues := [cue for cue in memory.percepts if task.coaching.hints[cue].danger]:
        yield _coalition("danger", cues, task, memory, now)


def competence(task: Task, memory: WorkingMemory, now: int) -> Iterator[Coalition]:
    """One coalition for each construct that has something to be said about it."""
    if now < memory.quiet_until:
        return
    groups: dict[int | str, list[str]] = {}
    for cue in memory.percepts:
        if not task.coaching.hints[cue].danger:
            rule = task.rules_by_id.get(cue)
            groups.setdefault(rule.construct if rule else cue, []).append(cue)
    for cues in groups.values():
        yield _coalition("competence", cues, task, memory, now)


CODELETS = (danger, competence)


def _coalition(
    codelet: str, cues: list[str], task: Task, memory: WorkingMemory, now: int
) -> Coalition:
    saliences = {
        cue: _SEVERITY[task.rules_by_id[cue].severity if cue in task.rules_by_id else None]
        + _URGENCY * (now - memory.percepts[cue].time) / SECOND
        for cue in cues
    }
    ranked = sorted(cues, key=lambda cue: -saliences[cue])
    return Coalition(codelet, ranked, sum(saliences.values()), codelet == "danger")
