"""A task after checking. Formulas appear as indices of nodes in its graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rightseat.agents.task.coaching import Coaching
from rightseat.agents.task.logic.graph import Graph
from rightseat.agents.task.teaching import Teaching

Kind = Literal["number", "bool", "event", "choice"]


@dataclass(frozen=True, slots=True)
class Clock:
    """Where a file's ticks get their time: a column, or a fixed rate."""

    column: str | None
    nanoseconds: float  # in one unit of the column, or between two rows
    has_unit: bool = True
    format: str | None = None  # of dates and times of day, as for strftime


@dataclass(frozen=True, slots=True)
class SourceChoice:
    settings: dict[str, str]
    place: str  # the file and line, for messages


@dataclass(frozen=True, slots=True)
class Signal:
    """Something with a value on every tick, which a trace or an explanation can show."""

    name: str
    node: int
    kind: Kind
    values: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Variable(Signal):
    unit: str | None = None
    column: str | None = None  # in a file; None when a formula or the profile gives it
    guard: int | None = None  # the node that counts missing and rejected values
    profile: str | None = None  # what it takes from the trainee's profile, instead of from ticks
    optional: bool = False  # a file or a recording may lack it


@dataclass(frozen=True, slots=True)
class Construct:
    name: str
    values: tuple[str, ...]  # worst first
    by_time: bool


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule or requirement about a construct."""

    id: str
    text: str
    construct: int
    value: int | None  # None for a requirement, which gives the best value or the worst
    penalty: float  # infinite when hard
    severity: str | None
    literals: tuple[int, ...]  # the conjuncts of the situation
    situation: int
    obligation: int | None  # what is judged once, from the situation's first tick
    merge: int  # ns
    evidence: tuple[Signal, ...]


@dataclass(frozen=True, slots=True)
class PassMark:
    minor: int | None
    major: int | None
    score: float | None
    needs: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Task:
    id: str
    title: str
    xml: str
    graph: Graph
    clock: Clock | None
    trainee_column: str | None
    trainee_file_name: str | None  # a pattern in which {trainee} stands for the name
    sources: dict[str, SourceChoice]  # by type
    guesses: dict[str, str]  # units by variable, and the clock's rate or unit under ""
    variables: tuple[Variable, ...]
    beliefs: tuple[Signal, ...]
    intentions: tuple[Signal, ...]
    derivations: tuple[Signal, ...]  # the rules that conclude a belief or an intention
    constructs: tuple[Construct, ...]
    rules: tuple[Rule, ...]
    coaching: Coaching
    teaching: Teaching
    conditions: int
    active: int
    merge: int  # ns
    pass_mark: PassMark | None

    @cached_property
    def inputs(self) -> tuple[Variable, ...]:
        """The variables that a simulator or a file supplies, in the order of a tick's values."""
        return tuple(variable for variable in self.variables if variable.column is not None)

    @cached_property
    def rules_by_id(self) -> dict[str, Rule]:
        return {rule.id: rule for rule in self.rules}

    @cached_property
    def subjects(self) -> dict[str, list[str]]:
        """What an assessor can rate or mark, and with which values."""
        marks = {signal.name: ["false", "true"] for signal in (*self.beliefs, *self.intentions)}
        return {construct.name: list(construct.values) for construct in self.constructs} | marks

    def fault(self, cue: str, value: str | None) -> str | None:
        """The severity of a rule's giving that value, if it is a fault."""
        rule = self.rules_by_id.get(cue)
        return (
            rule.severity if rule and value == self.constructs[rule.construct].values[0] else None
        )
