"""What the SimAgent holds for one live attempt."""

from array import array
from dataclasses import dataclass, field
from itertools import chain

from rightseat.agents.sim.values import RowEncoder
from rightseat.bus import messages as m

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
