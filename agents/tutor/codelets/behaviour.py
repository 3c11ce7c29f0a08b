"""The behaviour codelet: answers a broadcast with the task's words for its leading percept."""

from rightseat.agents.task.coaching import PLACEHOLDER
from rightseat.agents.task.model import Task
from rightseat.agents.tutor.memory import SECOND, WorkingMemory
from rightseat.bus.messages import Broadcast, Intervention, Value

_PAUSE = 2 * SECOND  # for the trainee to take one intervention in


def respond(task: Task, memory: WorkingMemory, broadcast: Broadcast) -> Intervention:
    cue = broadcast.coalition.cues[0]
    # Once spoken of, a percept is gone. It returns only if it lapses and is found again.
    hint, because = task.coaching.hints[cue], memory.percepts.pop(cue).because
    memory.quiet_until = broadcast.time + _PAUSE
    memory.interventions += 1
    return Intervention(
        attempt=broadcast.attempt,
        number=memory.interventions - 1,
        tick=broadcast.tick,
        time=broadcast.time / SECOND,
        kind="danger" if hint.danger else "hint",
        rule=cue,
        text=PLACEHOLDER.sub(lambda match: _spoken(because[match[1]]), hint.text),
    )


def _spoken(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}"
    return "?" if value is None else str(value).lower() if isinstance(value, bool) else value
