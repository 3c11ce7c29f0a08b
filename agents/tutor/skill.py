"""What the tutor knows of one trainee in one situation, and how each moment changes it.

The same `learn` runs during an attempt and over stored episodes, so nothing but the moments needs
to be kept. Mastery is Bayesian knowledge tracing (Corbett and Anderson 1995). Valences follow
Rescorla and Wagner (1972): the cues of an occasion share its surprise, so a cue that adds nothing
to the others stays neutral.
"""

from collections.abc import Iterable

from msgspec import Struct, field

from rightseat.bus.episode import Help, Moment, Occasion, Testimony

ITSELF = ""  # the situation, as a cue beside its factors
_GUESS, _SLIP, _LEARN, _FORGET = 0.5, 0.05, 0.05, 0.02
_RECENCY = 0.8  # what an occasion still weighs after the next
_CONDITIONING = 0.25


class Tally(Struct, array_like=True):
    hits: float = 0.0
    total: float = 0.0

    def __str__(self) -> str:
        return f"{self.hits:.0f} of {self.total:.0f}"

    def add(self, hits: float, total: float) -> None:
        self.hits += hits
        self.total += total

    def rate(self, prior: float, weight: float) -> float:
        """Drawn towards a prior that counts as `weight` cases."""
        return (self.hits + prior * weight) / (self.total + weight)


class Skill(Struct, omit_defaults=True):
    mastery: float = 0.5
    mistakes: int = 0
    recent: Tally = field(default_factory=Tally)  # mistakes among occasions
    ignored: int = 0  # mistakes in a row that came after help
    streak: int = 0  # occasions in a row that needed no help
    pending: dict[str, float] = {}  # each kind of help since the last occasion, and its weight
    helped: dict[str, Tally] = {}  # how often each kind was followed by success
    said: list[str] = []  # the kinds given since the trainee last turned from good to bad or back
    valences: dict[str, float] = {}
    asked: int = 0
    named: dict[str, int] = {}  # the factors that the trainee has blamed

    def learn(self, moment: Moment) -> None:
        match moment:
            case Occasion():
                self._condition(moment)
                self._credit(moment)
                self._trace(moment)
            case Help(kind=kind):
                # What was felt more strongly is recalled more strongly.
                self.pending[kind] = 0.5 + abs(moment.valence)
                self.asked += kind == "question"
                if kind not in self.said:
                    self.said.append(kind)
            case Testimony(answer=str(answer)):
                self.named[answer] = self.named.get(answer, 0) + 1

    def _condition(self, occasion: Occasion) -> None:
        if occasion.warned and not occasion.mistake:
            return  # a mistake that was prevented does not make its cues harmless
        cues = [ITSELF, *occasion.factors]
        surprise = occasion.valence - sum(self.valences.get(cue, 0.0) for cue in cues)
        step = min(_CONDITIONING, 1 / len(cues)) * surprise
        for cue in cues:
            self.valences[cue] = self.valences.get(cue, 0.0) + step

    def _credit(self, occasion: Occasion) -> None:
        for kind, weight in self.pending.items():
            worked = not occasion.mistake and (kind == "warning" or not occasion.warned)
            self.helped.setdefault(kind, Tally()).add(weight * worked, weight)
        if occasion.mistake:
            self.ignored += bool(self.pending)
        elif not occasion.warned:
            self.ignored = 0
        self.pending = {}

    def _trace(self, occasion: Occasion) -> None:
        erred = occasion.mistake is not None
        if occasion.warned and not erred:
            # It says nothing of mastery, but old mistakes must fade, or warnings never would.
            self.recent = Tally(_RECENCY * self.recent.hits, self.recent.total)
            return
        if erred == bool(self.streak):
            self.said = []
        self.mistakes += erred
        self.streak = 0 if erred else self.streak + 1
        self.recent = Tally(_RECENCY * self.recent.hits + erred, _RECENCY * self.recent.total + 1)
        knows = self.mastery * (_SLIP if erred else 1 - _SLIP)
        knows /= knows + (1 - self.mastery) * (1 - _GUESS if erred else _GUESS)
        self.mastery = knows * (1 - _FORGET) + (1 - knows) * _LEARN


def skills(moments: Iterable[Moment]) -> dict[str, Skill]:
    """One trainee's skill in each situation, from their moments in order."""
    found: dict[str, Skill] = {}
    for moment in moments:
        if moment.situation not in found:
            found[moment.situation] = Skill()
        found[moment.situation].learn(moment)
    return found
