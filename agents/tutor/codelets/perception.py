"""The perception codelet: keeps working memory in step with what CogAgent finds."""

from rightseat.agents.task.model import Task
from rightseat.agents.tutor.memory import SECOND, Percept, WorkingMemory
from rightseat.bus.messages import Finding, Lapse

_FEEDBACK_WORTH_GIVING = 10 * SECOND  # after an obligation was decided


def perceive(task: Task, memory: WorkingMemory, change: Finding | Lapse) -> None:
    if isinstance(change, Lapse):
        memory.percepts.pop(change.cue, None)
        return
    rule = task.rules_by_id.get(change.cue)
    if rule is None or rule.obligation is None:
        memory.percepts[change.cue] = Percept(change.time, None, change.because)
    elif rule.value is not None or change.value == task.constructs[rule.construct].values[0]:
        expires = change.time + _FEEDBACK_WORTH_GIVING
        memory.percepts[change.cue] = Percept(change.time, expires, change.because)


def decay(memory: WorkingMemory, now: int) -> None:
    for cue, percept in list(memory.percepts.items()):
        if percept.expires is not None and percept.expires < now:
            del memory.percepts[cue]
