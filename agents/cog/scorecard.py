"""An attempt's running totals, and the scores and pass mark that follow from them."""

from msgspec import Struct, field

from rightseat.agents.cog.ledger import Judgement, Ledger
from rightseat.agents.task.model import PassMark, Rule
from rightseat.bus.messages import Finding


class Scorecard(Struct):
    attempt: int
    events: list[list[int]]  # [construct][value]
    ledgers: list[Ledger]
    stretches: dict[int, Judgement] = field(default_factory=dict)  # the open ones, by watch
    faults: dict[str, int] = field(default_factory=lambda: {"minor": 0, "major": 0})
    judged: list[str] = field(default_factory=list)  # the rules whose situation was judged
    latest: Finding | None = None  # of a rule
    latest_fault: Finding | None = None

    def count(self, rule: Rule, value: int) -> str | None:
        """Add an event. Returns its severity, if it is a fault."""
        self.events[rule.construct][value] += 1
        if fault := rule.severity if value == 0 else None:
            self.faults[fault] += 1
        return fault


def score(weights: list[int]) -> float | None:
    """The mean value, from 0 for the worst to 1 for the best. None without evidence."""
    if not any(weights):
        return None
    total = sum(value * weight for value, weight in enumerate(weights))
    return total / ((len(weights) - 1) * sum(weights))


def decide(
    mark: PassMark | None,
    card: Scorecard,
    scores: dict[str, float | None],
    ending: str,
    in_conditions: bool,
) -> tuple[bool | None, str | None]:
    """Whether the attempt passed, and if not, why. One without ticks has the ending "empty"."""
    if mark is None:
        return None, "the task has no pass mark"
    if reason := failure(mark, card, scores):
        return False, reason
    if ending != "normal":
        return None, f"the attempt was {ending}"
    if not in_conditions:
        return None, "the attempt left the task's conditions"
    reason = doubt(mark, card, scores)
    return (None if reason else True), reason


def failure(mark: PassMark, card: Scorecard, scores: dict[str, float | None]) -> str | None:
    """The first limit that is broken."""
    for severity, allowed in (("major", mark.major), ("minor", mark.minor)):
        if allowed is not None and (count := card.faults[severity]) > allowed:
            return f"{count} {severity} fault{'s' * (count != 1)}, with {allowed} allowed"
    for name, value in scores.items():
        if mark.score is not None and value is not None and value < mark.score:
            return f"{name} scored {value:.3g}, below {mark.score:g}"
    return None


def doubt(mark: PassMark, card: Scorecard, scores: dict[str, float | None]) -> str | None:
    """Why there is too little evidence for a pass."""
    if unseen := [need for need in mark.needs if need not in card.judged]:
        return f"no situation for {', '.join(unseen)} was judged"
    if mark.score is not None and all(value is None for value in scores.values()):
        return "no construct was assessed"
    return None
