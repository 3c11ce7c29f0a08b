"""A class of scripted trainees, each in its own world and talking through `connect`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import gymnasium as gym

from rightseat.bus import Advice, Attempt, BusError, Connection

Observation = dict[str, Any]
World = gym.Env[Observation, Any]
_SYNCS = 2  # a second. Trainees then wait for their hints, so that every run is the same.


class Trainee(Protocol):
    def act(self, seen: Observation, info: dict[str, Any]) -> Any: ...

    def hear(self, advice: Advice) -> str | None:
        """Gives the option that answers it, if it is a question."""


class Lesson(NamedTuple):
    task: str
    title: str
    rate: int  # Hz
    roster: Callable[[int], Iterator[tuple[str, World, Trainee]]]  # given the rate
    status: Callable[[Observation], str]  # a few words for the board
    together: bool = True  # or else one after another


def _drivers(rate: int, sumo: bool = False) -> Iterator[tuple[str, World, Trainee]]:
    from rightseat.scenarios.crossing.trainees import HABITS, ScriptedTrainee
    from rightseat.scenarios.crossing.world import Crossing
    from rightseat.scenarios.sumo.world import SumoCrossing

    for name, habits in HABITS.items():
        yield name, (SumoCrossing if sumo else Crossing)(rate), ScriptedTrainee(habits, rate)


def _operators(rate: int) -> Iterator[tuple[str, World, Trainee]]:
    from rightseat.scenarios.canadarm.operators import HABITS, ScriptedOperator
    from rightseat.scenarios.canadarm.world import Canadarm

    for name, habits in HABITS.items():
        yield name, (world := Canadarm(rate)), ScriptedOperator(habits, world)


def _road(seen: Observation) -> str:
    traffic = "" if seen["Traffic"] == "none" else f", car {seen['Traffic']}"
    return f"{seen['Speed']:3.0f}/{seen['Limit']:.0f} km/h {seen['Distance']:4.0f} m{traffic:11}"


def _worksite(seen: Observation) -> str:
    return f"{seen['Exercise']:7} {seen['Clearance']:3.1f} m clear, {seen['Views']:.0f} views"


LESSONS = {
    "crossing": Lesson("crossing", "Scripted trainees at the crossing", 20, _drivers, _road),
    "canadarm": Lesson("canadarm", "Scripted operators of Canadarm2", 4, _operators, _worksite),
    "sumo": Lesson(
        "crossing", "Scripted trainees in SUMO", 20, lambda hz: _drivers(hz, True), _road, False
    ),
}


@dataclass
class Seat:
    name: str
    world: World
    trainee: Trainee
    attempt: Attempt
    seen: Observation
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
            if answer := self.trainee.hear(advice):
                self.attempt.answer(advice, answer)
            self.advice.append(advice)


class Classroom:
    def __init__(self, lesson: Lesson = LESSONS["crossing"]) -> None:
        self.lesson, self.seats = lesson, list[Seat]()
        self._roster = list(lesson.roster(lesson.rate))

    def run(self, endpoint: str, speed: float | None, stopping: Callable[[], bool]) -> None:
        """Drive until all have arrived, at `speed` times real time or else flat out."""
        with Connection(endpoint, timeout=20) as connection:
            try:
                for seed, (name, world, trainee) in enumerate(self._roster):
                    seen, info = world.reset(seed=seed)
                    attempt = connection.join(trainee=name, task=self.lesson.task)
                    self.seats.append(Seat(name, world, trainee, attempt, seen, info))
                    if not self.lesson.together:
                        self._drive(connection, speed)
                self._drive(connection, speed)
            except BusError:
                if not stopping():
                    raise
            finally:
                for seat in self.seats:
                    seat.world.close()

    def _drive(self, connection: Connection, speed: float | None) -> None:
        began = time.monotonic()
        while driving := [seat for seat in self.seats if not seat.arrived]:
            with connection.batch():
                for seat in driving:
                    seat.drive(self.lesson.rate // _SYNCS)
            for seat in driving:
                seat.listen()
                if seat.arrived:
                    seat.attempt.finish()
                    seat.world.close()
            if speed:
                time.sleep(max(began + driving[0].info["time"] / speed - time.monotonic(), 0))
