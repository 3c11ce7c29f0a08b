"""What the SimAgent holds for one live attempt."""

from array import array
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m
from rightseat.bus import seat

Route = tuple[bytes, int]  # a connection's identity, and the channel on it


@dataclass(slots=True, eq=False)
class Seated:
    joined: m.Joined
    encoder: RowEncoder
    seen: float  # when its seat was last heard
    route: Route | None = None
    ticks: int = 0
    time: int = 0
    stored: int = 0
    told: int = 0  # the seat knows that this many are stored
    ratings: int = 0
    finished: bool = False
    interventions: list[m.Intervention] = field(default_factory=list)
    times: list[int] = field(default_factory=list)  # of the ticks not yet in a frame
    rows: list[bytes] = field(default_factory=list)
    answered: set[int] = field(default_factory=set)  # interventions
    answers: list[seat.Answer] = field(default_factory=list)  # that wait for their ticks
    ticked: float = 0.0  # when its last tick came
    offer: seat.Offer | None = None  # unknown after a recovery, until the seat is back
    orders: set[str] = field(default_factory=set)  # the keys of those that it has taken
    paused: bool = False
    requests: list[tuple[Literal["pause", "resume", "inject"], str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ticked = self.seen

    @property
    def task(self) -> Task:
        return from_xml(self.joined.task)

    def hold(self, answer: seat.Answer) -> None:
        """Keep a new answer until the ticks before it have come."""
        if answer.intervention not in self.answered:
            self.answered.add(answer.intervention)
            self.answers.append(answer)

    def release(self) -> list[m.Message]:
        """The answers that are due, behind a frame of the ticks that they follow."""
        due: list[m.Message] = []
        while self.answers and self.answers[0].ticks <= self.ticks:
            answer = self.answers.pop(0)
            due.append(
                m.Answered(self.joined.attempt, self.ticks, answer.intervention, answer.answer)
            )
        return self.behind_ticks(due) if due else due

    def behind_ticks(self, messages: list[m.Message]) -> list[m.Message]:
        return [frame([self]), *messages] if self.times else messages

    def advice(self, channel: int, first: int) -> list[seat.Advice]:
        names = seat.Advice.__struct_fields__[1:]
        return [
            seat.Advice(channel, *(getattr(said, name) for name in names))
            for said in self.interventions[first:]
        ]

    def asked(self, channel: int, first: int) -> list[seat.Request]:
        numbered = enumerate(self.requests[first:], first)
        return [seat.Request(channel, number, *request) for number, request in numbered]


def frame(attempts: list[Seated]) -> m.Frame:
    """Take the waiting ticks of some attempts at one task."""
    made = m.Frame(
        attempts=[seated.joined.attempt for seated in attempts],
        counts=[len(seated.times) for seated in attempts],
        ends=[seated.ticks for seated in attempts],
        times=bytearray(array("q", chain.from_iterable(seated.times for seated in attempts))),
        values=bytearray().join(chain.from_iterable(seated.rows for seated in attempts)),
    )
    for seated in attempts:
        seated.times, seated.rows = [], []
    return made
