"""Ranking a situation's factors as causes of its mistakes.

The direct causes are those that add something once the others are known, found by growing a set
and shrinking it again (Tsamardinos et al. 2003). The same search among earlier factors then finds
their causes. So the head of a chain is a cause *through* its links, while a factor that only shares
a cause with the mistake is *explained*. Two factors that the data cannot tell apart stay
*undecided*, until the trainees' own answers favour one.
"""

from collections import Counter
from collections.abc import Sequence

from rightseat.agents.tutor.briefing import Candidate
from rightseat.agents.tutor.causes.association import sign_test
from rightseat.agents.tutor.causes.trials import Trials
from rightseat.bus.episode import Testimony

FALSE_CLAIMS = 0.025  # the chance of any, shared among all the candidates
_TELLS_APART = 0.05


def rank(
    trials: Trials, testimonies: Sequence[Testimony] = (), searches: int = 1
) -> list[Candidate]:
    """Every factor, the likeliest cause first. `searches` is how many such rankings are shown."""
    return _Ranking(trials, testimonies, searches).candidates()


class _Ranking:
    def __init__(self, trials: Trials, testimonies: Sequence[Testimony], searches: int) -> None:
        self.trials, self.testimonies = trials, testimonies
        self.tests = max(len(trials.factors), 1) * searches
        self.level = FALSE_CLAIMS / self.tests
        self.direct = self._select(trials.factors, None)
        self.rivals: dict[str, list[str]] = {}  # both ways
        self.doubtful: set[str] = set()  # rivals, whether or not answers have settled it
        for cause in list(self.direct):
            self._challenge(cause)
        self.through: dict[str, list[str]] = {cause: [] for cause in self.direct}
        for cause in self.direct:
            self._trace(cause)

    def candidates(self) -> list[Candidate]:
        found = {factor: self._candidate(factor) for factor in self.trials.factors}
        owed = {f: c.added * self.trials.seen[f].sum() for f, c in found.items()}  # mistakes

        def order(factor: str) -> tuple[int, float, int, str]:
            candidate = found[factor]
            if candidate.verdict in ("explained", "none"):
                return 1, candidate.p - 1e-9 * owed[factor], 0, factor
            # The head of a chain goes before a link whose mistakes are largely its doing.
            links = [link for link in candidate.through if 2 * owed[factor] >= owed[link]]
            return 0, -max(owed[f] for f in (factor, *links)), -len(candidate.through), factor

        return [found[factor] for factor in sorted(found, key=order)]

    def _select(self, factors: list[str], effect: str | None) -> list[str]:
        chosen: list[str] = []
        tried = set()
        while frozenset(chosen) not in tried:
            tried.add(frozenset(chosen))
            gains = {f: self.trials.test(f, effect, chosen) for f in factors if f not in chosen}
            best = min(gains, key=lambda f: (gains[f].p, -gains[f].z), default=None)
            if best is None or gains[best].p > self.level:
                break
            chosen.append(best)
            while len(chosen) > 1:
                doubts = {f: self.trials.test(f, effect, chosen).p for f in chosen}
                if doubts[weakest := max(doubts, key=doubts.__getitem__)] <= self.level:
                    break
                chosen.remove(weakest)
        return chosen

    def _challenge(self, cause: str) -> None:
        """Find the factors that would do as well in this one's place."""
        test, rest = self.trials.test, [other for other in self.direct if other != cause]
        group = [cause] + [
            factor
            for factor in self.trials.factors
            if factor not in self.direct
            and test(factor, None, rest).p <= self.level
            and test(cause, None, [*rest, factor]).p > _TELLS_APART
        ]
        if len(group) == 1:
            return
        self.doubtful.update(group)
        for factor in group:
            if all(self._preferred(factor, other) for other in group if other != factor):
                self.direct[self.direct.index(cause)] = factor
                return
        self.rivals |= {factor: [other for other in group if other != factor] for factor in group}

    def _preferred(self, factor: str, other: str) -> bool:
        votes = Counter(t.answer for t in self.testimonies if {factor, other} <= set(t.options))
        return sign_test(votes[factor], votes[other]) <= FALSE_CLAIMS

    def _trace(self, link: str) -> None:
        path = [link, *self.through[link]]
        barred = {*path, *self.doubtful}
        earlier = [
            f for f in self.trials.factors if f not in barred and self.trials.precedes(f, link)
        ]
        causes = self._select(earlier, link)
        for cause in causes:
            matters = self.trials.test(cause, None, causes, link).p <= _TELLS_APART
            if matters and not self.through.get(cause):
                self.through[cause] = path
                self._trace(cause)

    def _candidate(self, factor: str) -> Candidate:
        trials, through = self.trials, self.through.get(factor, [])
        rivals = self.rivals.get(factor, [])
        # Holding its own effects fixed would hide what a factor does through them.
        effects = {f for link in through for f in (link, *self.rivals.get(link, ()))}
        given = set(self.through) - effects - set(rivals)
        found = trials.test(factor, None, given, through[0] if through else None)
        candidate = Candidate(
            factor=factor,
            verdict="undecided" if rivals else "likely" if factor in self.through else "none",
            added=found.added,
            p=min(found.p * self.tests, 1.0),
            seen=trials.tally(trials.seen[factor]),
            unseen=trials.tally(~trials.seen[factor]),
            compared="within trainees" if trials.within[factor] else "between trainees",
            lead=trials.lead([factor]),
            through=through,
            others=rivals,
            named=sum(testimony.answer == factor for testimony in self.testimonies),
        )
        if candidate.verdict == "none" and self.through and self._linked(factor, None):
            candidate.verdict = "explained"
            candidate.others = [c for c in self.through if self._linked(factor, c)] or self.direct
        return candidate

    def _linked(self, factor: str, effect: str | None) -> bool:
        return self.trials.test(factor, effect, ()).p <= self.level
