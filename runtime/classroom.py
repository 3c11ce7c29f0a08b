"""A class of scripted trainees, each driving its own world and talking through `connect`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rightseat.bus import Advice, Attempt, BusError, Connection
from rightseat.scenarios.crossing.trainees import HABITS, ScriptedTrainee
from rightseat.scenarios.crossing.world import Crossing

RATE = 20  # Hz
_TICKS_A_SYNC = 10  # trainees wait for their hints twice a second, so that every run is the same


@dataclass
class Seat:
    name: str
    world: Crossing
    trainee: ScriptedTrainee
    attempt: Attempt
    seen: dict[str, Any]
    info: dict[str, Any]
    advice: list[Advice] = field(default_factory=list)
    arrived: bool = False

    def drive(self, ticks: int) -> None:
        for _ in range(ticks):
            if not self.arrived:
                action = self.trainee.act(self.seen, self.info)
                self.seen, _, ended, cut, self.info = self.world.step(action)
                self.attempt.send(self.info["time"], self.seen)
                self.arrived = ended or cut

    def listen(self) -> None:
        self.attempt.sync()
        for advice in self.attempt.interventions():
            self.trainee.hear(advice)
            self.advice.append(advice)


class Classroom:
    def __init__(self) -> None:
        self.seats: list[Seat] = []

    def run(self, endpoint: str, speed: float | None, stopping: Callable[[], bool]) -> None:
        """Drive until all have arrived, at `speed` times real time or else flat out."""
        with Connection(endpoint, timeout=20) as connection:
            try:
                for seed, (name, habits) in enumerate(HABITS.items()):
                    world, attempt = Crossing(RATE), connection.join(trainee=name, task="crossing")
                    trainee = ScriptedTrainee(habits, RATE)
                    self.seats.append(Seat(name, world, trainee, attempt, *world.reset(seed=seed)))
                self._drive(connection, speed)
            except BusError:
                if not stopping():
                    raise

    def _drive(self, connection: Connection, speed: float | None) -> None:
        began = time.monotonic()
        while driving := [seat for seat in self.seats if not seat.arrived]:
            with connection.batch():
                for seat in driving:
                    seat.drive(_TICKS_A_SYNC)
            for seat in driving:
                seat.listen()
                if seat.arrived:
                    seat.attempt.finish()
            if speed:
                time.sleep(max(began + driving[0].info["time"] / speed - time.monotonic(), 0))
