"""Consolidation: many episodes become a few lessons. It never runs on the tick path."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from rightseat.agents.tutor.briefing import Lesson, Pattern
from rightseat.agents.tutor.causes.ranking import rank
from rightseat.agents.tutor.causes.trials import Trials
from rightseat.agents.tutor.mining.query import Query, Side
from rightseat.agents.tutor.skill import Skill, Tally
from rightseat.bus.episode import Moment, Occasion, Testimony

_MISTAKE = "/mistake"  # the item, which no factor can be called
_FEWEST = 5  # mistakes that make a pattern
_PATTERNS, _PATTERN_SIZE = 20, 3
_IMPROVEMENT = 0.05  # in confidence, that earns a pattern one more factor


@dataclass
class History:
    """Everything that is remembered of one situation."""

    occasions: list[tuple[str, Occasion]] = field(default_factory=list)  # with the trainee
    testimonies: list[Testimony] = field(default_factory=list)
    skills: dict[str, Skill] = field(default_factory=lambda: defaultdict(Skill))  # by trainee

    def add(self, trainee: str, moment: Moment) -> None:
        self.skills[trainee].learn(moment)
        if isinstance(moment, Occasion):
            self.occasions.append((trainee, moment))
        elif isinstance(moment, Testimony):
            self.testimonies.append(moment)


def consolidate(moments: Iterable[tuple[str, Moment]]) -> dict[str, Lesson]:
    """A lesson for each situation, from moments in order, each with its trainee."""
    histories: dict[str, History] = defaultdict(History)
    for trainee, moment in moments:
        histories[moment.situation].add(trainee, moment)
    return {name: _lesson(history) for name, history in histories.items()}


def _lesson(history: History) -> Lesson:
    trials = Trials(history.occasions)
    causes = [c for c in rank(trials, history.testimonies) if c.verdict in ("likely", "undecided")]
    blameless = np.ones(len(trials.erred), bool)
    for cause in causes:
        blameless &= ~trials.seen[cause.factor]
    helped: dict[str, Tally] = defaultdict(Tally)
    valences: dict[str, list[float]] = defaultdict(list)
    for skill in history.skills.values():
        for kind, tally in skill.helped.items():
            helped[kind].add(tally.hits, tally.total)
        for cue, valence in skill.valences.items():
            valences[cue].append(valence)
    return Lesson(
        causes=causes,
        otherwise=trials.tally(blameless),
        patterns=patterns(history, trials),
        helped=dict(helped),
        valences={cue: fmean(values) for cue, values in valences.items()},
    )


def patterns(
    history: History, trials: Trials, support: float = 0.01, confidence: float = 0.2
) -> list[Pattern]:
    """The sets of factors that most reliably come before a mistake that nobody warned of."""
    occasions = [occasion for _, occasion in history.occasions if not occasion.warned]
    if sum(bool(occasion.mistake and occasion.factors) for occasion in occasions) < _FEWEST:
        return []

    from rightseat.agents.tutor.mining.database import Database
    from rightseat.agents.tutor.mining.miner import mine

    database = Database.of([list(o.factors), [_MISTAKE] if o.mistake else []] for o in occasions)
    support = max(support, (_FEWEST - 0.5) / len(occasions))
    query = Query(support, confidence, left=Side(_PATTERN_SIZE), right=Side(1, [_MISTAKE]))
    kept: dict[frozenset[str], Tally] = {}
    for rule in sorted(mine(database, query), key=lambda rule: len(rule.left)):
        factors, followed = frozenset(rule.left), Tally(rule.support, rule.left_support)
        simpler = max(
            (tally.rate(0, 2) for part, tally in kept.items() if part < factors), default=-1
        )
        if followed.rate(0, 2) >= simpler + _IMPROVEMENT:
            kept[factors] = followed
    best = sorted(kept, key=lambda factors: -kept[factors].rate(0, 2))[:_PATTERNS]
    return [Pattern(sorted(factors), kept[factors], trials.lead(factors)) for factors in best]
