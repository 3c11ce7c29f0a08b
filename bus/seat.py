"""The protocol between a simulator's seat and the SimAgent.

Each ZeroMQ message is a msgpack array of the messages below, and each of those is an array of its
name and then its fields. A `channel` is the seat's own number for one of its attempts. The seat
keeps its ticks until they are `Stored`. After any break it is told to `Rejoin`, and the `Welcome`
says where to carry on.
"""

import hashlib
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

DEFAULT_ENDPOINT = "tcp://127.0.0.1:7400"
MESSAGE_BYTES = 1 << 20
WINDOW = 8192  # ticks of one attempt that may be sent but not yet stored
RATINGS = 100_000  # in one attempt
QUESTIONS = 100_000  # only so many of an attempt's interventions can be answered
LONGEST_ATTEMPT = 10**17  # ns, about three years
SILENCE = 60.0  # s, after which either side gives the other up

Count = Annotated[int, Meta(ge=0, le=2**62)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]


class _Message(Struct, frozen=True, tag=True, array_like=True, gc=False):
    pass


class _OnChannel(_Message, frozen=True):
    channel: Count


class Offer(Struct, frozen=True, gc=False):
    """What a simulator will do when it is asked. It is asked for nothing else."""

    pause: bool = False
    events: Annotated[dict[Name, Name], Meta(max_length=50)] = {}  # to inject, each with its words
    questions: bool = True  # it puts the tutor's to the trainee, and sends back the answers


class Join(_OnChannel, frozen=True):
    key: Annotated[str, Meta(min_length=16, max_length=200)]  # random, and the seat's secret
    trainee: Name
    task: Name
    stored: Count  # ticks that the seat no longer holds
    heard: Count  # interventions
    offer: Offer = Offer()


class Tick(_OnChannel, frozen=True):
    index: Count
    time: Annotated[int, Meta(ge=0, le=LONGEST_ATTEMPT)]  # ns from the first tick
    values: dict[str, Any]


class Sync(_OnChannel, frozen=True):
    ticks: Count


class Finish(_OnChannel, frozen=True):
    ticks: Count
    normal: bool
    notes: Annotated[dict[Name, int | Name], Meta(max_length=100)] = {}


class Rate(_OnChannel, frozen=True):
    number: Annotated[int, Meta(ge=0, lt=RATINGS)]  # counts the attempt's ratings from 0
    subject: Name
    value: Name
    assessor: Name
    start: Count  # ns
    end: Count
    span: Literal["moment", "stretch", "attempt"]


class Answer(_OnChannel, frozen=True):
    """It takes effect once so many ticks have arrived, and only the first to a question counts."""

    ticks: Count
    intervention: Annotated[int, Meta(ge=0, lt=QUESTIONS)]
    answer: Annotated[str, Meta(max_length=200)]  # one of the options, or "" for none of them


class Ping(_Message, frozen=True):
    channels: list[Count]


class Ready(_Message, frozen=True):
    """All the trainees for whom this connection stands by, and for which tasks. Repeat it."""

    trainees: Annotated[
        dict[Name, Annotated[list[Name], Meta(max_length=100)]], Meta(max_length=10_000)
    ]


class Welcome(_OnChannel, frozen=True):
    ticks: int  # the index of the tick to send next
    ratings: int  # and of the rating
    subjects: dict[str, list[str]]  # what can be rated, and with which values


class Stored(_OnChannel, frozen=True):
    ticks: int


class Advice(_OnChannel, frozen=True):
    """An intervention, as the simulator gets it."""

    number: int
    time: float  # s from the attempt's first tick
    kind: str  # such as "danger", "hint", "warning" or "question"
    rule: str
    text: str
    cause: str | None = None  # the factor that it names
    options: dict[str, str] = {}  # of a question: each answer, with its words
    why: str = ""


class Request(_OnChannel, frozen=True):
    """What an instructor asks of the simulator. All of them are sent again after a `Welcome`."""

    number: int  # counts the attempt's requests from 0
    kind: Literal["pause", "resume", "inject"]
    event: str = ""  # to inject


class Start(_Message, frozen=True):
    """An instructor asks a seat that stands by to start an attempt."""

    trainee: str
    task: str


class Synced(_OnChannel, frozen=True):
    ticks: int
    interventions: int


class Outcome(_OnChannel, frozen=True):
    result: dict[str, Any]


class Rejoin(_OnChannel, frozen=True):
    pass


class Refused(_OnChannel, frozen=True):
    """The attempt cannot start or go on."""

    reason: str


class Notice(_Message, frozen=True):
    """A message or a value was refused, and the attempts go on."""

    text: str


FromSeat = Join | Tick | Sync | Rate | Answer | Finish | Ping | Ready
ToSeat = Welcome | Stored | Advice | Request | Start | Synced | Outcome | Rejoin | Refused | Notice


def attempt_id(key: str) -> str:
    """An attempt's public name, which does not give away the key that rejoins it."""
    return hashlib.sha256(key.encode()).hexdigest()[:20]


def grain(origin: float) -> int:
    """The ns to round a clock to, given its first reading in ns.

    A float far from zero, such as seconds since 1970, is only good to the microsecond.
    """
    return 1 if abs(origin) < 1e15 else 1000
