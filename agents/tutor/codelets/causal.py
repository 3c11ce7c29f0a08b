"""The causal codelet: says which factor is to blame, or else which are worth asking about."""

from rightseat.agents.tutor.briefing import Candidate
from rightseat.agents.tutor.memory import TIME_TO_ACT, Scene, Thought

_QUESTIONS = 3  # to one trainee about one situation


def blame(scene: Scene, thought: Thought) -> None:
    if not scene.uses("causes"):
        return
    seen = thought.visit.factors
    skill, lesson = scene.skill(thought.situation), scene.lesson(thought.situation)
    causes = [cause for cause in lesson.causes if cause.factor in seen]
    # A cause that leaves no time to act is as good as the mistake itself: look behind it.
    symptoms = [cause.factor for cause in causes if cause.lead < TIME_TO_ACT]
    timely = [cause for cause in causes if cause.factor not in symptoms]
    links = {link for cause in timely for link in cause.through}
    roots = [c for c in timely if c.verdict == "likely" and c.factor not in links]
    suspects = [c.factor for c in timely] or [factor for factor in seen if factor not in symptoms]
    admitted = [factor for factor in suspects if factor in skill.named]
    understood = any(cause.lead >= TIME_TO_ACT for cause in lesson.causes)
    may_ask = scene.memory.answering and skill.asked < _QUESTIONS
    if roots:
        _accuse(thought, max(roots, key=lambda root: skill.named.get(root.factor, 0)))
    elif admitted:
        thought.cause = max(admitted, key=skill.named.__getitem__)
        thought.reasons.append(f"the trainee has blamed {thought.cause}")
    elif suspects and may_ask and (timely or not understood):
        thought.suspects = tuple(suspects)
        thought.reasons.append(f"the data cannot tell whether {' or '.join(suspects)} is to blame")
    elif likely := [cause for cause in causes if cause.verdict == "likely"]:
        _accuse(thought, likely[0])

    if symptoms:
        thought.risk = 0.0  # that a warning could still avert
    elif timely:
        if (risk := max(cause.seen.rate(0.0, 2) for cause in timely)) > thought.risk:
            thought.risk, thought.grounds = risk, "a cause of the mistake has been seen"
    elif understood and not admitted:
        thought.risk = lesson.otherwise.rate(thought.risk, 2)  # the rest was coincidence
        thought.grounds = f"with no cause seen, the mistake followed {lesson.otherwise} times"


def _accuse(thought: Thought, cause: Candidate) -> None:
    thought.cause = cause.factor
    thought.reasons.append(
        f"{cause.factor} is a likely cause: the mistake followed {cause.seen} times with it,"
        f" and {cause.unseen} without"
    )
