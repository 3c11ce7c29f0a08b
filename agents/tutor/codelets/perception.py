"""The perception codelet: keeps working memory in step with what CogAgent finds."""

from rightseat.agents.task.coaching import BUSY
from rightseat.agents.task.model import Task
from rightseat.agents.tutor.codelets import emotion
from rightseat.agents.tutor.memory import SECOND, Percept, Scene, Visit
from rightseat.bus.episode import Occasion, Testimony
from rightseat.bus.messages import Answered, Finding, Lapse

_SEVERITY = {None: 1.0, "minor": 2.0, "major": 4.0}
_RISK_WEIGHT, _SUCCESS_WEIGHT = 6.0, 0.5  # a warning cannot wait, and praise can


def perceive(scene: Scene, changes: list[Finding | Lapse]) -> None:
    """Take in the changes of one tick."""
    for change in _in_order(scene, changes) if len(changes) > 1 else changes:
        name, slash, factor = change.cue.partition("/")
        if change.cue == BUSY:
            _manoeuvre(scene, isinstance(change, Finding))
        elif name not in scene.task.coaching.situations:
            _rule(scene, change)
        elif isinstance(change, Lapse):
            scene.memory.standing.pop(change.cue, None)
            if not slash:
                conclude(scene, name, None)
        else:
            scene.memory.standing[change.cue] = change.time
            _notice(scene, name, factor, change)


def hear(scene: Scene, answered: Answered) -> None:
    for situation, question in list(scene.memory.questions.items()):
        answer = answered.answer or None
        if question.number == answered.intervention and answer in (*question.options, None):
            del scene.memory.questions[situation]
            scene.remember(Testimony(situation, question.options, answer))


def conclude(scene: Scene, situation: str, mistake: Finding | None) -> None:
    """End the situation's occasion, if one is open."""
    memory = scene.memory
    if (visit := memory.visits.get(situation)) is None or not visit.open:
        return
    visit.open = False
    if mistake:
        visit.mistake, visit.values = mistake.cue, visit.values | mistake.because
    valence = emotion.feel(scene, visit.mistake)
    factors = {factor: time / SECOND for factor, time in visit.factors.items()}
    span = visit.start / SECOND, scene.now / SECOND
    scene.remember(Occasion(situation, *span, factors, visit.mistake, visit.warning, valence))
    memory.percepts.pop(situation, None)
    if mistake:
        _add(scene, situation, Percept("mistake", scene.now, _weight(scene, mistake), scene.now))
    elif visit.warning is None:
        _add(scene, situation, Percept("success", scene.now, _SUCCESS_WEIGHT, scene.now))


def decay(scene: Scene) -> None:
    percepts = scene.memory.percepts
    for cue, percept in list(percepts.items()):
        if percept.forgotten(scene.now) and not scene.memory.busy:
            del percepts[cue]


def alarming(task: Task, change: Finding | Lapse) -> bool:
    hint = task.coaching.hints.get(change.cue)
    return isinstance(change, Finding) and bool(hint and hint.danger) and not _met(task, change)


def _met(task: Task, finding: Finding) -> bool:
    """Whether it is of a requirement that was met."""
    rule = task.rules_by_id.get(finding.cue)
    if rule is None or rule.value is not None:
        return False
    return finding.value != task.constructs[rule.construct].values[0]


def _in_order(scene: Scene, changes: list[Finding | Lapse]) -> list[Finding | Lapse]:
    """A mistake belongs to a situation on its first and last tick, and a factor must precede it."""
    found = {change.cue for change in changes if isinstance(change, Finding)}

    def turn(change: Finding | Lapse) -> int:
        if isinstance(change, Lapse):
            ends = change.cue in scene.task.coaching.situations and change.cue not in found
            return 4 if ends else 0
        return 1 if change.cue in scene.task.coaching.situations else 2 + ("/" in change.cue)

    return sorted(changes, key=turn)


def _manoeuvre(scene: Scene, busy: bool) -> None:
    scene.memory.busy = busy
    for percept in scene.memory.percepts.values():
        if percept.fades_from is not None:  # what had to wait is still owed
            percept.fades_from = scene.now


def _notice(scene: Scene, situation: str, factor: str, finding: Finding) -> None:
    memory = scene.memory
    if not factor:
        cues = {f: f"{situation}/{f}" for f in scene.task.coaching.situations[situation].factors}
        seen = {f: memory.standing[cue] for f, cue in cues.items() if cue in memory.standing}
        memory.visits[situation] = Visit(finding.time, seen, {})
    if (visit := memory.visits.get(situation)) and visit.open:
        if factor:
            visit.factors.setdefault(factor, finding.time)
        visit.values |= finding.because
        if visit.warning is None:
            _add(scene, situation, Percept("risk", finding.time, _RISK_WEIGHT, None))


def _rule(scene: Scene, change: Finding | Lapse) -> None:
    task = scene.task
    if isinstance(change, Lapse):
        scene.memory.percepts.pop(change.cue, None)
        return
    if _met(task, change):
        return
    rule = task.rules_by_id.get(change.cue)
    situations = task.coaching.mistakes.get(change.cue, ())
    visits = [scene.memory.visits[name] for name in situations if name in scene.memory.standing]
    hint = task.coaching.hints.get(change.cue)
    # A rule that still fires needs its hint, but feedback adds nothing to an explanation.
    past = rule is not None and rule.obligation is not None
    if hint and (hint.danger or not (past and any(visit.explained for visit in visits))):
        fades_from = change.time if past else None
        percept = Percept("hint", change.time, _weight(scene, change), fades_from, change.because)
        percept.kind = "danger" if hint.danger else "hint"
        _add(scene, change.cue, percept)
    for situation in situations:
        conclude(scene, situation, change)


def _weight(scene: Scene, finding: Finding) -> float:
    rule = scene.task.rules_by_id.get(finding.cue)
    return _SEVERITY[rule.severity if rule else None]


def _add(scene: Scene, cue: str, percept: Percept) -> None:
    if not scene.exam:
        scene.memory.percepts[cue] = percept
