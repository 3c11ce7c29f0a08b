"""What a model holds. Weights are in nats: a rule's penalty is twice its weight."""

from typing import Annotated

from msgspec import Meta, Struct

from rightseat.agents.cog.model.literals import Belief, Term

Number = Annotated[float, Meta(ge=-1e300, le=1e300)]
Position = Annotated[int, Meta(ge=0)]


class Conjunction(Struct, frozen=True):
    beliefs: tuple[Belief, ...]
    value: Position
    weight: Number


class Readable(Struct, frozen=True):
    """One of the few rules that an examiner reads, with how it did on the ratings."""

    rule: Conjunction
    coverage: float  # the share of ratings on which it fires
    precision: float  # the share of those that agree with it
    example: tuple[str, float] | None  # a source, and seconds into it


class Revision(Struct, frozen=True):
    """What the ratings made of one of the task's soft rules."""

    text: str
    weight: Number  # 0 if it was overturned
    coverage: float
    precision: float
    example: tuple[str, float] | None


class Unit(Struct, frozen=True):
    """A visible unit: σ(steepness · (x − centre)) of a term, or a fuzzy comparison by name."""

    source: Term | str
    centre: Number = 0.0
    steepness: Number = 1.0


class Machine(Struct, frozen=True):
    """The trained part of the RTCRBM, whose units are not rules."""

    units: tuple[Unit, ...]
    hidden: Annotated[int, Meta(ge=32, le=1024, multiple_of=32)]
    period: Annotated[int, Meta(gt=0, le=2**60)]  # ns between steps of the recurrence
    weights: bytes  # float32, laid out as in `rtcrbm.Weights`
    votes: bool  # whether it enters the verdict, which it does if that helped on held-out ratings


class Figures(Struct, frozen=True):
    """How a construct's model did on attempts that it had not learned from."""

    ratings: int
    held_out: str  # "trainees", "attempts", or "parts of the one attempt"
    groups: int
    kappa: float
    interval: tuple[float, float]  # 95%
    confusion: list[list[int]]  # [rated][verdict]
    calibration: list[tuple[float, float, int]]  # confidence, accuracy, ratings
    rules_kappa: float  # of the readable rules alone
    faithfulness: float  # the share of ratings on which those give the network's verdict
    agreement: list[tuple[str, str, float, int]]  # two assessors, their κ, their shared ratings
    slips: dict[str, float]  # by assessor


class Learned(Struct, frozen=True):
    """One construct. The readable rules stand alone, and count for `share` in the network."""

    construct: str
    values: tuple[str, ...]
    rules: tuple[Readable, ...]
    revisions: dict[str, Revision]  # by the rule's id
    bias: tuple[Number, ...]  # [value]
    lean: tuple[Number, ...]  # [value], added to the bias to settle near ties
    share: Number
    corrections: tuple[Conjunction, ...]
    machine: Machine | None
    late: float  # s by which the ratings were moved earlier, where the task did not say
    figures: Figures


class Outlook(Struct, frozen=True):
    """Each construct's expected final score, as a weighted sum of `outlook.FEATURES` features."""

    duration: Annotated[int, Meta(gt=0, le=2**60)]  # ns in a usual attempt
    weights: dict[str, tuple[Number, ...]]


class Model(Struct, frozen=True):
    task: str  # the XML that it was learned with
    parameters: dict[str, Number]
    constructs: tuple[Learned, ...]
    outlook: Outlook | None = None
