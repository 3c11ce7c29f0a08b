"""Live sources: what one is, and the table of those that are installed.

A source turns what a simulator does into *reports*: a trainee's sample, their answer to a question,
or the end of an attempt. A `Decoder` does so from datagrams, with no socket or clock of its own, so
it serves a live port and a capture alike. A `Simulator` runs one itself. Other packages add theirs
under the entry point group `rightseat.sources`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from importlib.metadata import EntryPoint, entry_points
from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import parse_qsl

from msgspec import Meta

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.sim import settings, values
from rightseat.agents.sim.settings import Settings
from rightseat.agents.task.model import Task
from rightseat.bus import Advice

GROUP = "rightseat.sources"
TRAINEES = 10_000  # in one file, or at one source at a time
_BUILT_IN = {
    "dis": "dis.source:Dis",
    "outgauge": "outgauge:OutGauge",
    "outsim": "outgauge:OutGauge",
    "json": "json_udp:JsonUdp",
    "sumo": "sumo:Sumo",
    "gym": "gym:Gym",
}

Address = tuple[str, int]
Notes = dict[str, int | str]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Sample(NamedTuple):
    trainee: str
    time: float  # s, on a clock that does not run backwards within an attempt
    values: dict[str, object]


class End(NamedTuple):
    trainee: str
    notes: Notes


class Answer(NamedTuple):
    trainee: str
    question: int  # the intervention's number
    option: str | None  # None for none of them


Report = Sample | Answer | End


class Source:
    """Its constructor only checks the settings, so that `rightseat check` can call it."""

    Options: ClassVar[type[Settings]] = Settings
    fields: ClassVar[Mapping[str, str]] = {}  # each with its unit, or "bool", "event" or ""
    questions = False  # whether it reports answers, without which the tutor asks nothing

    def __init__(self, task: Task, kind: str) -> None:
        self.task, self.kind = task, kind
        self.options: Any = settings.read(task, kind, self.Options)
        self.notes: Notes = {}  # what was lost that belongs to no one trainee


class Simulator(Source, ABC):
    listens = False  # whether each step waits for the tutor, so that `tell` comes in time

    @abstractmethod
    def run(self) -> Iterator[list[Report]]:
        """The reports of each step."""

    def tell(self, trainee: str, advice: Advice) -> None:
        """Pass an intervention on, if the simulator has anyone to hear it."""


class Listening(Settings, frozen=True):
    listen: str = ""  # addresses with spaces between; by default, loopback and the usual port
    interface: str | None = None  # the address of the one on which to join a multicast group
    timeout: Seconds = 12.0  # of silence, which ends an attempt
    senders: str = ""  # addresses or networks to accept besides loopback, with spaces between

    @property
    def networks(self) -> list[IPv4Network]:
        return [IPv4Network(text, strict=False) for text in ["127.0.0.0/8", *self.senders.split()]]

    def __post_init__(self) -> None:
        for text in self.listen.split():
            address(text)
        address(f"{self.interface or '0.0.0.0'}:1")
        try:
            _ = self.networks
        except ValueError:
            raise ValueError('write senders like "10.0.0.7 10.0.1.0/24"') from None


class Decoder(Source, ABC):
    Options: ClassVar[type[Listening]] = Listening
    port: ClassVar[int]
    expects: ClassVar[str]  # for messages, as in "DIS Entity State PDUs"

    def __init__(self, task: Task, kind: str) -> None:
        super().__init__(task, kind)
        self._passed: dict[str, None] = {}

    @classmethod
    @abstractmethod
    def recognises(cls, data: bytes) -> bool:
        """Whether a datagram looks like this protocol's, among a capture's other traffic."""

    @abstractmethod
    def hear(self, data: bytes, sender: Address, now: float) -> list[Report]:
        """Take a datagram. `now` is when it arrived, in seconds on a steady clock."""

    def receive(self, data: bytes, sender: Address, now: float) -> list[Report]:
        """`hear`, so that one stray datagram cannot end everybody's attempt."""
        try:
            return self.hear(data, sender, now)
        except Exception as error:
            return self.drop(f"malformed packets ({type(error).__name__})")

    @abstractmethod
    def wait(self, now: float) -> list[Report]:
        """What has fallen due by `now`, which is infinite when nothing more will come."""

    def answer(self, trainee: str, advice: Advice) -> tuple[bytes, Address] | None:
        """The datagram that takes an intervention back, if the protocol has one."""
        return None

    def conclude(self, trainee: str, result: dict[str, Any]) -> tuple[bytes, Address] | None:
        """The same for a result."""
        return None

    def passed(self, what: str) -> None:
        """Remember something that the settings leave out, in case they leave out everything."""
        if len(self._passed) < 10:
            self._passed[what] = None

    def describe(self, datagrams: int, example: bytes) -> str:
        """What came, when no tick did."""
        if self._passed:
            return f"only what <source> leaves out: {', '.join(self._passed)}. Check its settings."
        return (
            f"{datagrams:,} other datagrams, the last of {len(example):,} bytes that begin "
            f"{example[:16]!r}. Check the source's type."
        )

    def drop(self, why: str) -> list[Report]:
        values.count(self.notes, why)
        return []

    @property
    def addresses(self) -> list[Address]:
        return [address(text) for text in self.options.listen.split() or [str(self.port)]]


def address(text: str) -> Address:
    """HOST:PORT, or a port on loopback. Names are not looked up."""
    host, _, port = text.rpartition(":")
    try:
        if 0 < int(port) < 65536:
            return str(IPv4Address("127.0.0.1" if host in ("", "localhost") else host)), int(port)
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not an address. Write one like 127.0.0.1:3000.")


def parse(text: str) -> tuple[str, dict[str, str]] | None:
    """A source as the command line gives it: dis://127.0.0.1:3000?exercise=1, or gym://CartPole-v1."""
    kind, mark, rest = text.partition("://")
    if not mark or not kind.isidentifier():
        return None
    target, _, query = rest.partition("?")
    main = {"gym": "env", "sumo": "config"}.get(kind, "listen")
    return kind, ({main: target} if target else {}) | dict(parse_qsl(query))


def build(task: Task, kind: str) -> Source:
    if kind in _BUILT_IN:
        entry = EntryPoint(kind, f"{__name__}.{_BUILT_IN[kind]}", GROUP)
    elif kind in (installed := entry_points(group=GROUP)).names:
        entry = installed[kind]
    else:
        place = f"{task.sources[kind].place}: " if kind in task.sources else ""
        mend = suggest(kind, ["table", *_BUILT_IN, *installed.names])
        raise InputError(f"{place}no source of the type {kind!r}. {mend}")
    source: Source = entry.load()(task, kind)
    return source


def chosen(task: Task) -> list[Source]:
    """The task's live sources. Its settings for tables are checked on the way."""
    settings.read(task, "table", settings.Layout)
    return [build(task, kind) for kind in task.sources if kind != "table"]
