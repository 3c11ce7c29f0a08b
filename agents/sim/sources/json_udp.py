"""JSON over UDP, both ways: one object a datagram, as Unity, Unreal and Simulink can send it."""

import json
from typing import Any, cast

from rightseat.agents.sim import values
from rightseat.agents.sim.flatten import flatten_json
from rightseat.agents.sim.sources import TRAINEES, Address, Answer, Listening, Report
from rightseat.agents.sim.sources.seats import SeatDecoder
from rightseat.agents.task.model import Task
from rightseat.bus import Advice

_REPLIES = ("intervention.", "result.")
_SAID = ("number", "time", "kind", "rule", "text", "cause", "options")
_SUMMARY = ("passed", "reason", "ticks", "duration", "faults", "constructs")


class JsonOptions(Listening, frozen=True):
    questions: bool = False


class JsonUdp(SeatDecoder):
    Options = JsonOptions
    port, expects = 7401, "JSON objects"

    def __init__(self, task: Task, kind: str) -> None:
        super().__init__(task, kind)
        self.questions = self.options.questions
        self._senders: dict[str, Address] = {}  # which outlast their attempts, for the result

    @classmethod
    def recognises(cls, data: bytes) -> bool:
        try:
            return any(not key.startswith(_REPLIES) for key in flatten_json(data))
        except ValueError:
            return False

    def hear(self, data: bytes, sender: Address, now: float) -> list[Report]:
        try:
            fields = flatten_json(data.rstrip(b"\0"))  # fixed-size buffers are sent padded
        except ValueError:
            return self.drop("malformed packets")
        clock, who = self.task.clock, self.task.trainee_column
        named = fields.get(who) if who in fields else fields.pop("trainee", None)
        trainee = str("trainee" if named is None else named).strip()
        own_clock = clock is not None and clock.column in fields
        time = fields[clock.column or ""] if clock and own_clock else fields.pop("time", None)
        number, last = fields.pop("seq", None), fields.pop("end", False) is True
        if not 0 < len(trainee) <= 200 or not (time is None or _is_number(time)):
            return self.drop("packets with a bad trainee or time")
        reports: list[Report] = []
        if self.questions and "question" in fields:
            reports = self._answered(trainee, fields["question"], fields.get("answer"))
        elif fields or not last:
            scale = clock.nanoseconds / 1e9 if clock and own_clock else 1
            seconds = time * scale if isinstance(time, int | float) else None
            reports = self.tick(trainee, seconds, fields, sender, now)
        if own := self.seats.get(trainee):
            self._senders.pop(trainee, None)
            self._senders[trainee] = sender
            if len(self._senders) > 2 * TRAINEES:
                del self._senders[next(iter(self._senders))]
            if isinstance(number, int) and _is_number(number):
                highest = cast(int, own.extra.get("seq", number))
                values.count(own.notes, "gaps in seq", max(number - highest - 1, 0))
                own.extra["seq"] = max(number, highest)
        return reports + (self.end(trainee, None) if last else [])

    def answer(self, trainee: str, advice: Advice) -> tuple[bytes, Address] | None:
        return self._to(trainee, {"intervention": {name: getattr(advice, name) for name in _SAID}})

    def conclude(self, trainee: str, result: dict[str, Any]) -> tuple[bytes, Address] | None:
        return self._to(trainee, {"result": {name: result[name] for name in _SUMMARY}})

    def _answered(self, trainee: str, question: object, option: object) -> list[Report]:
        if type(question) is not int or not isinstance(option, str | None):
            return self.drop("malformed packets")
        return [Answer(trainee, question, option or None)]

    def _to(self, trainee: str, message: dict[str, Any]) -> tuple[bytes, Address] | None:
        there = self._senders.get(trainee)
        return there and (json.dumps(message | {"trainee": trainee}).encode(), there)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 4e18
