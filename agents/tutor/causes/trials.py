"""One situation's occasions as columns, and fair comparisons among them.

Like is compared with like. Warned occasions are set only against warned ones, since a warning may
have prevented the mistake. A trainee is set only against their own neighbouring occasions, since
skill and practice drive both habits and mistakes. Only a factor that hardly varies within trainees
has to be compared between them.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from rightseat.agents.tutor.causes.association import Association, Bools, Ints, associate
from rightseat.agents.tutor.skill import Tally
from rightseat.bus.episode import Occasion

_NEIGHBOURS = 20  # occasions in a row, over which a trainee's skill is taken as steady
_VARIES = 0.2  # the least share of a factor's variance that lies within trainees


class Trials:
    def __init__(self, occasions: Sequence[tuple[str, Occasion]]) -> None:
        """Each occasion comes with its trainee, in the order that they happened."""
        size = len(occasions)
        self.factors = sorted({factor for _, o in occasions for factor in o.factors})
        self._onsets = {factor: np.full(size, np.nan) for factor in self.factors}
        counts: Counter[str] = Counter()
        spells = np.zeros(size, np.int64)
        for row, (trainee, occasion) in enumerate(occasions):
            spells[row] = counts[trainee] // _NEIGHBOURS
            counts[trainee] += 1
            for factor, time in occasion.factors.items():
                self._onsets[factor][row] = time
        self.seen: dict[str, Bools] = {f: ~np.isnan(onset) for f, onset in self._onsets.items()}
        self.erred: Bools = np.array([o.mistake is not None for _, o in occasions], bool)
        times = np.array([(o.start, o.end, o.warning) for _, o in occasions], float)
        self._starts, self._ends, self._warnings = times.reshape(size, 3).T
        self._warned: Bools = ~np.isnan(self._warnings)
        numbers = {trainee: number for number, trainee in enumerate(counts)}
        self._trainees = np.array([numbers[trainee] for trainee, _ in occasions], np.int64)
        self._spells = _numbered(self._trainees * (size + 1) + spells)
        self.within = {f: len(counts) == 1 or self._varies(x) for f, x in self.seen.items()}
        self._strata: dict[tuple[bool, frozenset[str]], Ints] = {}

    def test(
        self, factor: str, effect: str | None, given: Iterable[str], via: str | None = None
    ) -> Association:
        """What a factor adds to the chance of another, or of the mistake if `effect` is None.

        A warning that came after the effect, or after the link `via` which the factor acts, is
        itself a consequence, and is not held fixed.
        """
        within, others = self.within[factor], frozenset(given) - {factor}
        if (strata := self._strata.get((within, others))) is None:
            strata = self._spells * within
            for other in others:
                strata = _numbered(2 * strata + self.seen[other])
            self._strata[within, others] = strata
        link, warned = effect or via, self._warned
        strata = 2 * strata + (warned & ~(self._onsets[link] <= self._warnings) if link else warned)
        outcome = self.erred if effect is None else self.seen[effect]
        return associate(self.seen[factor], outcome, strata, None if within else self._trainees)

    def precedes(self, first: str, second: str) -> bool:
        a, b = self._onsets[first], self._onsets[second]
        return bool((a < b).sum() > 2 * (a > b).sum())

    def lead(self, factors: Collection[str]) -> float:
        """The median seconds from the last of the factors to the mistakes that followed them."""
        since = np.max([self._starts, *(self._onsets[factor] for factor in factors)], axis=0)
        leads = (self._ends - since)[self.erred & ~np.isnan(since)]
        return float(np.median(leads)) if len(leads) else 0.0

    def tally(self, rows: Bools) -> Tally:
        """Mistakes among those of the rows in which no warning was given."""
        rows = rows & ~self._warned
        return Tally(int((rows & self.erred).sum()), int(rows.sum()))

    def _varies(self, x: Bools) -> bool:
        means = np.bincount(self._spells, x) / np.bincount(self._spells)
        return bool(((x - means[self._spells]) ** 2).mean() >= _VARIES * x.var())


def _numbered(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]
