"""Which machine to trust: the one that does best when it is followed.

A machine that fits the data better can still act worse, and a borrowed one is only a hypothesis. So
some episodes are trials, each given to the contender that might be best, and the explorer answers
with the one that most surely is.
"""

from dataclasses import dataclass, field

import numpy as np

from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.splitting import Floats, locate

MOST_CONTENDERS = 5
SAME_PLAN = 0.1  # two machines count as one if they act differently this seldom in an episode
HOPE = 1.0  # standard errors in a contender's favour, when a trial is given out
CAUTION = 0.5  # and against it, when the champion is named


@dataclass(slots=True, eq=False)
class Contender:
    machine: Machine
    returns: list[float] = field(default_factory=list)


class Contest:
    def __init__(self, contenders: list[Contender]) -> None:
        self.contenders = contenders  # oldest first

    def enter(self, machine: Machine, moments: Floats, episode_steps: float) -> None:
        """A newcomer takes over the record of any contender that acts as it does at `moments`."""
        newcomer, plan = Contender(machine), machine.policy[locate(machine.tree, moments)]
        for other in list(self.contenders):
            theirs = other.machine.policy[locate(other.machine.tree, moments)]
            if np.mean(theirs != plan) * episode_steps <= SAME_PLAN:
                newcomer.returns += other.returns
                self.contenders.remove(other)
        if len(self.contenders) >= MOST_CONTENDERS:
            del self.contenders[int(self._bounds(0.0).argmin())]
        self.contenders.append(newcomer)

    def next_on_trial(self) -> Contender:
        untried = [one for one in self.contenders if not one.returns]
        return untried[-1] if untried else self._highest(HOPE)

    def champion(self) -> Contender:
        return self._highest(-CAUTION)

    def _highest(self, errors: float) -> Contender:
        return self.contenders[-1 - int(self._bounds(errors)[::-1].argmax())]

    def _bounds(self, errors: float) -> Floats:
        """Each mean return, shrunk towards the field's, plus so many standard errors."""
        trials = np.array([len(one.returns) for one in self.contenders])
        if not trials.any():
            return np.zeros(len(trials))
        totals = np.array([sum(one.returns) for one in self.contenders])
        usual = np.mean(totals[trials > 0] / trials[trials > 0])
        spread = np.concatenate([one.returns for one in self.contenders]).std()
        # The slightest spread lets a long record of equal returns outrank a short one.
        spread = max(spread, 1e-9 * abs(usual))
        bounds: Floats = (totals + usual) / (trials + 1) + errors * spread / np.sqrt(trials + 1)
        return bounds
