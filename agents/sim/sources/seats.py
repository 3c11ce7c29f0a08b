"""A decoder for protocols in which each packet is one trainee's tick."""

import math
from dataclasses import dataclass, field

from rightseat.agents.sim import values
from rightseat.agents.sim.sources import TRAINEES, Address, Decoder, End, Notes, Report, Sample
from rightseat.agents.task.model import Task
from rightseat.bus import seat

_RESTART = 2.0  # s that a clock must fall to mean a new attempt, rather than a late packet
_SWEEP = 0.1  # s between looks at every seat


@dataclass(slots=True)
class Seat:
    sender: Address
    heard: float
    timed: bool  # by its own clock, not by arrival
    first: float
    time: float
    notes: Notes = field(default_factory=dict)
    extra: dict[str, object] = field(default_factory=dict)  # what its protocol has to remember


class SeatDecoder(Decoder):
    def __init__(self, task: Task, kind: str) -> None:
        super().__init__(task, kind)
        self.seats: dict[str, Seat] = {}
        self._swept = -math.inf

    def tick(
        self,
        trainee: str,
        time: float | None,
        fields: dict[str, object],
        sender: Address,
        now: float,
    ) -> list[Report]:
        reports = self.wait(now) if now - self._swept >= _SWEEP else []
        timed, time = time is not None, now if time is None else time
        if (own := self.seats.get(trainee)) and own.timed == timed and own.time - time > _RESTART:
            reports += self.end(trainee, f"the clock ran backwards, from {own.time:g} to {time:g}")
            own = None
        if own is None:
            if len(self.seats) >= TRAINEES:
                return reports + self.drop("packets from too many trainees")
            own = self.seats[trainee] = Seat(sender, now, timed, time, time)
            if not timed:
                own.notes["guessed clock"] = "the packets have no time, so the time of arrival"
        own.sender, own.heard = sender, now
        if own.timed != timed or (time - own.first) * 1e9 >= seat.LONGEST_ATTEMPT:
            values.count(own.notes, "packets without a usable time")
        elif time < own.time:
            values.count(own.notes, "late packets")
        else:
            own.time = time
            reports.append(Sample(trainee, time, fields))
        return reports

    def wait(self, now: float) -> list[Report]:
        self._swept, timeout = now, self.options.timeout
        silent = [name for name, own in self.seats.items() if now - own.heard > timeout]
        why = None if now == math.inf else f"{timeout:g} s of silence"
        return [report for name in silent for report in self.end(name, why)]

    def end(self, trainee: str, why: str | None) -> list[Report]:
        if (own := self.seats.pop(trainee, None)) is None:
            return []
        return [End(trainee, own.notes | ({"ended by": why} if why else {}))]
