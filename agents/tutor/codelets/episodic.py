"""The episodic codelet: recalls how like occasions ended, and which help worked in them."""

from rightseat.agents.tutor.memory import TIME_TO_ACT, Scene, Thought
from rightseat.agents.tutor.skill import Tally

_USUAL = 0.6  # how often help works, before anything is known


def recall(scene: Scene, thought: Thought) -> None:
    skill, lesson = scene.skill(thought.situation), scene.lesson(thought.situation)
    thought.risk = skill.recent.rate(0.0, 1)
    thought.grounds = f"the trainee erred on {thought.risk:.0%} of recent occasions"
    if not scene.uses("episodes"):
        return
    for pattern in lesson.patterns:
        risk = pattern.followed.rate(0.0, 2)
        alike = all(factor in thought.visit.factors for factor in pattern.factors)
        if alike and pattern.lead >= TIME_TO_ACT and risk > thought.risk:
            thought.risk = risk
            thought.grounds = (
                f"{' with '.join(pattern.factors)} was followed by the mistake {pattern.followed}"
                f" times, about {pattern.lead:.0f} s later"
            )

    def efficacy(kind: str) -> float:
        """For this trainee in all situations, relative to the class.

        Were it absolute, a bad start would silence the help for everyone, and never be corrected.
        """
        for_others, own = lesson.helped.get(kind, Tally()).rate(_USUAL, 10), Tally()
        for each in scene.memory.briefing.skills.values():
            if tally := each.helped.get(kind):
                own.add(tally.hits, tally.total)
        return own.rate(for_others, 4) / for_others

    thought.warnings_work, thought.explanations_work = efficacy("warning"), efficacy("explanation")
