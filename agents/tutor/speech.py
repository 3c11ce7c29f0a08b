"""Putting an intervention into the task's words, and remembering that it was made."""

from collections.abc import Mapping
from typing import NamedTuple

from rightseat.agents.task.coaching import ANY_CAUSE, PLACEHOLDER
from rightseat.agents.tutor.memory import SECOND, Question, Scene, Thought
from rightseat.bus.episode import Help
from rightseat.bus.messages import Intervention, Value

_PAUSE = 2 * SECOND  # for the trainee to take one intervention in


class Wording(NamedTuple):
    text: str
    cause: str | None = None  # the factor that it names


def wordings(scene: Scene, thought: Thought) -> dict[str, Wording]:
    """The words that the task has for each kind of help, given what is to blame."""
    coaching, cause = scene.task.coaching, thought.cause
    words = coaching.situations[thought.situation].words
    plain = ("", "stuck" if thought.visit.mistake else "mastered")
    found = {"pause": Wording(coaching.pause)} if coaching.pause else {}
    for (kind, case), text in words.items():
        if kind == "exercise" or not case:
            if case in plain:
                found.setdefault(kind, Wording(text))
        elif cause and (case == cause or (case == ANY_CAUSE and (kind, cause) not in words)):
            found[kind] = Wording(text, cause)
    return found


def hint(scene: Scene, cue: str, why: str) -> None:
    # Once spoken of, a percept is gone. It returns only if it lapses and is found again.
    coaching, percept = scene.task.coaching, scene.memory.percepts.pop(cue)
    words = coaching.hints[cue]
    text = _filled(words.text, percept.because)
    say(scene, words.kind or percept.kind, cue, text, words.why or why)
    for situation in coaching.mistakes.get(cue, ()):
        if (visit := scene.memory.visits.get(situation)) and visit.mistake:
            scene.remember(Help(situation, scene.now / SECOND, percept.kind, None, 0.0))


def advise(scene: Scene, thought: Thought, kind: str, wording: Wording, why: str) -> None:
    situation, values = scene.task.coaching.situations[thought.situation], thought.visit.values
    if wording.cause:
        values = values | {"cause": situation.factors[wording.cause]}
    options = {}
    if kind == "question":
        options = {factor: situation.factors[factor] for factor in thought.suspects}
        scene.memory.questions[situation.id] = Question(scene.memory.interventions, list(options))
    text = _filled(wording.text, values)
    say(scene, kind, situation.mistakes[0], text, why, wording.cause, options)
    scene.remember(Help(situation.id, scene.now / SECOND, kind, wording.cause, thought.valence))


def say(
    scene: Scene,
    kind: str,
    cue: str,
    text: str,
    why: str,
    cause: str | None = None,
    options: dict[str, str] | None = None,
) -> None:
    memory = scene.memory
    when = memory.interventions, scene.tick, scene.now / SECOND
    scene.out.append(Intervention(scene.attempt, *when, kind, cue, text, cause, options or {}, why))
    memory.quiet_until = scene.now + _PAUSE
    memory.interventions += 1


def _filled(text: str, values: Mapping[str, Value]) -> str:
    return PLACEHOLDER.sub(lambda match: _spoken(values.get(match[1])), text)


def _spoken(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}"
    return "?" if value is None else str(value).lower() if isinstance(value, bool) else value
