"""Scripted learners: hidden habits that lead to mistakes, and a fixed response to help.

Before each hazard a learner may *lapse*: hurry, or be distracted. A lapse shows only in how the
car moves, and usually ends in a mistake. Help works in two ways. A warning that is heeded saves
this one occasion, and words that name the real lapse weaken the habit, far more than words that
name only the mistake. Wrong blame and needless warnings cost trust, which scales every response.

The numbers are assumptions, not measurements of people. They are the yardstick for the tutor, so
do not tune them to it.
"""

import random
from dataclasses import dataclass, replace
from typing import Any

from rightseat.bus import Advice
from rightseat.scenarios.crossing.trainees import Habits, ScriptedTrainee
from rightseat.scenarios.crossing.world import Junction, Observation, Route

ROUTE = Route(
    junctions=(Junction(260, "right"), Junction(560, "right")),
    school=(0, 0),
    slow_car=(860, 1150),
    length=1120,
)
_HAZARDS = (("give-way", 260), ("give-way", 560), ("following", 860))  # the mistake, and where
_CAUSES = {"give-way": ("hurry", "distraction"), "following": ("hurry",)}
_LEAD = 190  # m before a hazard, where its lapses begin

_HABIT, _NO_HABIT = (0.5, 0.9), 0.04  # the chance of a lapse
_MISTAKE_AFTER_LAPSE, _MISTAKE_OTHERWISE = 0.8, 0.02
_STRAY_INDICATOR = {True: 0.7, False: 0.15}  # when distracted, and when not: it causes nothing

_HEEDS = {True: 0.85, False: 0.5}  # a warning that names the lapse, and one that does not
_HEEDS_DANGER = 0.5
_WEAKENS = {"explanation": 0.4, "warning": 0.2}  # the habit that is rightly named
_WEAKENS_UNNAMED = {"hint": 0.08, "danger": 0.08, "explanation": 0.08, "praise": 0.04}
_TRUST_AFTER_WRONG_BLAME, _TRUST_AFTER_FALSE_ALARM = 0.85, 0.95
_LESS_SUITED = 0.4  # the effect of warnings, or of explanations, on a learner whom they do not suit
_ANSWERS_TRULY = 0.7


@dataclass
class Encounter:
    """One hazard, as the learner meets it."""

    mistake: str
    lapses: list[str]
    indicator: bool
    would_err: bool  # without help
    warned: bool = False
    saved: bool = False


class Learner:
    """One scripted trainee through a course of drives. Its luck does not depend on the tutor."""

    def __init__(self, seed: int, rate: float) -> None:
        self._rate, self._fate, self._whim = rate, random.Random(seed), random.Random(-1 - seed)
        own = self._fate.choice([["hurry"], ["distraction"], ["hurry", "distraction"], []])
        self.habits = {
            lapse: self._fate.uniform(*_HABIT) if lapse in own else _NO_HABIT
            for lapse in ("hurry", "distraction")
        }
        self._unsuited = self._fate.choice(["warning", "explanation", None])
        self._trust = self._fate.uniform(0.7, 1.0)
        self.encounters: list[Encounter] = []
        self.start()

    def start(self) -> None:
        """Begin a drive along `ROUTE`."""
        self._driver, self._met = ScriptedTrainee(Habits(), self._rate), 0
        self._braking_hard = False

    def act(self, seen: Observation, info: dict[str, Any]) -> tuple[float, float]:
        position = info["position"]
        if self._met < len(_HAZARDS) and position > _HAZARDS[self._met][1] - _LEAD:
            self._meet(_HAZARDS[self._met][0])
        if not self._met:
            return self._driver.act(seen, info)
        now, to_go = self.encounters[-1], _HAZARDS[self._met - 1][1] - position
        habits = Habits()
        if "hurry" in now.lapses and to_go > 0:
            habits = replace(habits, over_limit=2)
        if "distraction" in now.lapses and 130 < to_go < 170:
            habits = replace(habits, over_limit=-12)
        if now.would_err and not now.saved:
            style = "waits" if self._braking_hard else "never stops"
            habits = replace(habits, headway=0.6, at_crossing=style)  # type: ignore[arg-type]
        elif now.lapses and not now.saved:
            habits = replace(habits, braking=3.0)
        self._driver.habits = habits
        return self._driver.act(seen, info)[0], float(now.indicator and 20 < to_go < 110)

    def hear(self, advice: Advice) -> str | None:
        """The answer, if it was a question: the option that is meant, or None for none of them."""
        if not self.encounters:
            return None
        now, chance = self.encounters[-1], self._whim.random()
        real = [lapse for lapse in now.lapses if lapse in _CAUSES[now.mistake]]
        named = advice.cause in real
        effect = self._trust * (_LESS_SUITED if advice.kind == self._unsuited else 1)
        if advice.kind == "question":
            true = [lapse for lapse in real if lapse in advice.options] or [None]  # type: ignore[list-item]
            return self._whim.choice(true if chance < _ANSWERS_TRULY else [*advice.options, None])
        if advice.kind == "warning":
            now.warned = True
            now.saved |= chance < _HEEDS[named] * effect
            self._trust *= 1 if real else _TRUST_AFTER_FALSE_ALARM
        elif advice.rule == "brake":
            self._braking_hard = chance < _HEEDS_DANGER
        if advice.cause and not named:
            self._trust *= _TRUST_AFTER_WRONG_BLAME
        share = (_WEAKENS if named else _WEAKENS_UNNAMED).get(advice.kind, 0) * effect
        for lapse in [advice.cause or ""] if named else self.habits:
            self.habits[lapse] -= share * (self.habits[lapse] - _NO_HABIT)
        return None

    def _meet(self, mistake: str) -> None:
        draw = self._fate.random
        lapses = [lapse for lapse, habit in self.habits.items() if draw() < habit]
        caused = any(lapse in _CAUSES[mistake] for lapse in lapses)
        indicator = draw() < _STRAY_INDICATOR["distraction" in lapses]
        would_err = draw() < (_MISTAKE_AFTER_LAPSE if caused else _MISTAKE_OTHERWISE)
        self.encounters.append(Encounter(mistake, lapses, indicator, would_err))
        self._met, self._braking_hard = self._met + 1, False
