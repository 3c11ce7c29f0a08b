"""Which machine to trust: the one that does best when it is followed.

A machine that fits the data better can still act worse, and a borrowed one is only a hypothesis. So
some episodes are trials, each given to the contender that might be best, and the explorer answers
with the one that most surely is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.tree import Floats, locate

MOST_CONTENDERS = 5
SAME_PLAN = 0.1  # two machines count as one if they act differently this seldom in an episode
HOPE = 1.0  # standard errors in a contender's favour, when a trial is given out
CAUTION = 0.5  # and against it, when the champion is named
LATEST = 6  # episodes
CLEAR_LEAD = 0.25  # standard deviations of all returns


@dataclass(slots=True, eq=False)
class Contender:
    machine: Machine
    returns: list[float] = field(default_factory=list)
    sums: Floats = field(init=False)  # of the returns' powers 0, 1 and 2
    distinct: set[float] = field(init=False)  # two of them at the most

    def __post_init__(self) -> None:
        earlier, self.returns, self.sums, self.distinct = self.returns, [], np.zeros(3), set()
        for total in earlier:
            self.record(total)

    def record(self, total: float) -> None:
        self.returns.append(total)
        self.sums += 1, total, total**2
        if len(self.distinct) < 2:
            self.distinct.add(total)


class Contest:
    def __init__(self, contenders: list[Contender]) -> None:
        self.contenders = contenders  # oldest first

    def enter(self, machine: Machine, moments: Floats, episode_steps: float) -> None:
        """A newcomer takes over the record of any contender that acts as it does at `moments`."""
        record: list[float] = []
        plan = machine.policy[locate(machine.tree, moments)]
        for other in list(self.contenders):
            theirs = other.machine.policy[locate(other.machine.tree, moments)]
            if np.mean(theirs != plan) * episode_steps <= SAME_PLAN:
                record += other.returns
                self.contenders.remove(other)
        if len(self.contenders) >= MOST_CONTENDERS:
            del self.contenders[int(self._bounds(0.0).argmin())]
        self.contenders.append(Contender(machine, record))

    def distinct_returns(self) -> int:
        """How many different returns the trials have had: none, one, or more."""
        return len(set[float]().union(*(one.distinct for one in self.contenders)))

    def next_on_trial(self) -> Contender:
        untried = [one for one in self.contenders if not one.returns]
        return untried[-1] if untried else self._highest(HOPE)

    def champion(self, episodes: Sequence[float] = ()) -> Contender:
        """An untried newcomer wins only if the latest `episodes` have outdone the best record."""
        best, newest = self._highest(-CAUTION), self.contenders[-1]
        if episodes and best.returns and not newest.returns:
            lead = np.mean(episodes[-LATEST:]) - np.mean(best.returns)
            if lead > CLEAR_LEAD * np.std(episodes):
                return newest
        return best

    def _highest(self, errors: float) -> Contender:
        return self.contenders[-1 - int(self._bounds(errors)[::-1].argmax())]

    def _bounds(self, errors: float) -> Floats:
        """Each mean return, shrunk towards the field's, plus so many standard errors."""
        trials, totals, squares = np.array([one.sums for one in self.contenders]).T
        if len(trials) == 1 or not (all_trials := trials.sum()):
            return np.zeros(len(trials))
        usual = np.mean(totals[trials > 0] / trials[trials > 0])
        spread = max(squares.sum() / all_trials - (totals.sum() / all_trials) ** 2, 0) ** 0.5
        # The slightest spread lets a long record of equal returns outrank a short one.
        spread = max(spread, 1e-9 * abs(usual))
        bounds: Floats = (totals + usual) / (trials + 1) + errors * spread / np.sqrt(trials + 1)
        return bounds
