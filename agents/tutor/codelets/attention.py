"""Attention codelets: each gathers related percepts into coalitions that bid for the broadcast."""

from collections.abc import Iterator

from rightseat.agents.tutor.codelets import emotion
from rightseat.agents.tutor.memory import SECOND, Scene
from rightseat.bus.messages import Coalition

_URGENCY = 0.25  # salience gained for each second of waiting, so that nothing starves


def danger(scene: Scene) -> Coalition | None:
    cues = [cue for cue, percept in scene.memory.percepts.items() if percept.kind == "danger"]
    return _coalition(scene, "danger", cues, -1.0) if cues else None


def situations(scene: Scene) -> Iterator[Coalition]:
    """One for each situation, together with the hints for its mistakes."""
    percepts = scene.memory.percepts
    for name, situation in scene.task.coaching.situations.items():
        if name in percepts:
            hints = [c for c in situation.mistakes if c in percepts and percepts[c].kind == "hint"]
            cues = [name, *(hints if percepts[name].kind == "mistake" else ())]
            yield _coalition(scene, "situation", cues, emotion.valence(scene, name))


def competence(scene: Scene) -> Iterator[Coalition]:
    """One for each construct that has hints due."""
    groups: dict[int | str, list[str]] = {}
    for cue, percept in scene.memory.percepts.items():
        if percept.kind == "hint":
            rule = scene.task.rules_by_id.get(cue)
            groups.setdefault(rule.construct if rule else cue, []).append(cue)
    for cues in groups.values():
        yield _coalition(scene, "competence", cues, 0.0)


def proposals(scene: Scene) -> Iterator[Coalition]:
    for cue, percept in scene.memory.percepts.items():
        if percept.kind == "proposal":
            yield _coalition(scene, "guest", [cue], 0.0)


CODELETS = (situations, competence, proposals)


def _coalition(scene: Scene, codelet: str, cues: list[str], valence: float) -> Coalition:
    saliences = {}
    for cue in cues:
        percept = scene.memory.percepts[cue]
        waited = (scene.now - percept.time) / SECOND
        saliences[cue] = percept.weight * percept.activation(scene.now) + _URGENCY * waited
    ranked = sorted(cues, key=lambda cue: -saliences[cue])
    salience = sum(saliences.values()) * (1 + abs(valence))
    return Coalition(codelet, ranked, salience, codelet == "danger", valence)
