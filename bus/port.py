"""A process's place on the bus: it publishes to the hub and subscribes to its topics.

A ZeroMQ message is the topic's name, a zero byte, and a msgpack envelope. PUB drops silently, so
envelopes on reliable topics are numbered, and heartbeats say how many there have been. Numbers
start again with each *epoch*. A port that finds a gap leaves its epoch, which its next heartbeat
shows, and the Recorder then starts a new one from the journal.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec
import structlog
import zmq

from rightseat.bus import messages as m
from rightseat.bus.sockets import Address, open_socket
from rightseat.bus.topics import TOPIC_OF, TOPICS

QUEUE = 200_000  # envelopes; the SimAgent holds ticks back long before this many are in flight
_T = TypeVar("_T")
_log = structlog.get_logger()


class _Envelope(msgspec.Struct, Generic[_T], array_like=True):
    sender: str
    epoch: str
    number: int
    messages: list[_T]


_ENCODER = msgspec.msgpack.Encoder()
_DECODERS = {
    name.encode(): (name, msgspec.msgpack.Decoder(_Envelope[reduce(or_, topic.messages)]))  # type: ignore[misc]
    for name, topic in TOPICS.items()
}


class Heard(NamedTuple):
    sender: str
    epoch: str
    message: m.Message


class Port:
    def __init__(self, name: str, address: Address, topics: Iterable[str], *, member: bool = True):
        """A port that is no `member` only watches: it hears every epoch, and minds no gaps."""
        self.name, self._member = name, member
        self._topics = {*topics, "heartbeats", "control"} if member else set(topics)
        self.enter("")
        self._out, self.socket = open_socket(zmq.PUB), open_socket(zmq.SUB)
        for socket, endpoint in zip((self._out, self.socket), address, strict=True):
            socket.hwm = QUEUE
            socket.connect(endpoint)
        # Control comes last, so that hearing the roll shows that the others have reached the hub.
        for topic in sorted(self._topics, key=lambda topic: topic == "control"):
            self.socket.subscribe(topic.encode() + b"\0")

    def enter(self, epoch: str) -> None:
        self.epoch = epoch
        self._sent: dict[str, int] = {}
        self._received: dict[tuple[str, str], int] = {}

    def publish(self, messages: Iterable[m.Message]) -> None:
        for topic, group in groupby(messages, lambda message: TOPIC_OF[type(message)]):
            number = self._sent.get(topic, 0)
            if TOPICS[topic].reliable:
                self._sent[topic] = number + 1
            envelope = _Envelope(self.name, self.epoch, number, list(group))
            data = bytearray(topic.encode() + b"\0")
            _ENCODER.encode_into(envelope, data, -1)
            self._out.send(data, copy=False)  # pyzmq still copies a short one, which is quicker

    def beat(self, status: Literal["starting", "running", "stopped"]) -> None:
        self.publish([m.Heartbeat(self._sent, status)])

    def drain(self, most: int = 1000) -> Iterator[Heard]:
        """The messages that are waiting, in order."""
        for _ in range(most):
            try:
                data = self.socket.recv(zmq.NOBLOCK)
            except zmq.Again:
                return
            cut = data.find(b"\0")
            try:
                topic, decoder = _DECODERS[data[:cut]]
                envelope = decoder.decode(memoryview(data)[cut + 1 :])
            except (KeyError, ValueError, RecursionError) as error:
                _log.warning("refused a malformed envelope", reason=str(error))
                continue
            if envelope.sender != self.name and (not self._member or self._admit(topic, envelope)):
                for message in envelope.messages:
                    yield Heard(envelope.sender, envelope.epoch, message)

    def close(self) -> None:
        self._out.close()
        self.socket.close()

    def _admit(self, topic: str, envelope: _Envelope[m.Message]) -> bool:
        if not self.epoch or envelope.epoch != self.epoch:
            return not TOPICS[topic].reliable
        if TOPICS[topic].reliable:
            self._check(envelope.sender, topic, envelope.number)
            self._received[envelope.sender, topic] = envelope.number + 1
            return bool(self.epoch)
        for message in envelope.messages:
            for counted, number in message.sent.items() if isinstance(message, m.Heartbeat) else ():
                if self.epoch and counted in self._topics:
                    self._check(envelope.sender, counted, number)
        return True

    def _check(self, sender: str, topic: str, number: int) -> None:
        if self._received.get((sender, topic), 0) != number:
            _log.warning("messages were lost", sender=sender, topic=topic)
            self.enter("")
