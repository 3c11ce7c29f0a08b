"""A class of scripted trainees, each in its own world and talking through `connect`."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import gymnasium as gym

from rightseat.bus import Advice, Attempt, BusError, Connection

Observation = dict[str, Any]
World = gym.Env[Observation, Any]
_SYNCS = 2  # a second, when flat out. Trainees then wait for their hints, so runs are the same.


class Trainee(Protocol):
    def act(self, seen: Observation, info: dict[str, Any]) -> Any: ...

    def hear(self, advice: Advice) -> str | None:
        """Gives the option that answers it, if it is a question."""


class Lesson(NamedTuple):
    task: str
    rate: int  # Hz
    roster: Callable[[int], Iterator[tuple[str, World, Trainee]]]  # given the rate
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


LESSONS = {
    "crossing": Lesson("crossing", 20, _drivers),
    "canadarm": Lesson("canadarm", 4, _operators),
    "sumo": Lesson("crossing", 20, lambda hz: _drivers(hz, True), together=False),
}


@dataclass
class Seat:
    name: str
    world: World
    trainee: Trainee
    attempt: Attempt
    seen: Observation
    info: dict[str, Any]
    arrived: bool = False

    def drive(self, ticks: int) -> None:
        for request in self.attempt.requests():
            if request.kind == "inject":
                self.world.get_wrapper_attr("inject")(request.event)
        for _ in range(0 if self.attempt.paused else ticks):
            if not self.arrived:
                action = self.trainee.act(self.seen, self.info)
                self.seen, _, ended, cut, self.info = self.world.step(action)
                self.arrived = ended or cut
                with suppress(BusError):  # it was ended from outside, and `listen` will see that
                    self.attempt.send(self.info["time"], self.seen)

    def listen(self, in_step: bool) -> None:
        if in_step:
            self.attempt.sync()
        for advice in self.attempt.interventions():
            if answer := self.trainee.hear(advice):
                with suppress(BusError):
                    self.attempt.answer(advice, answer)
        self.arrived |= self.attempt.result is not None
        if self.arrived:
            self.attempt.finish()
            self.world.close()


class Classroom:
    def __init__(self, lesson: Lesson = LESSONS["crossing"]) -> None:
        self.lesson, self.seats = lesson, list[Seat]()
        self._roster = list(lesson.roster(lesson.rate))

    def run(self, endpoint: str, speed: float | None, stopping: Callable[[], bool]) -> None:
        """Drive flat out until all have arrived. With a `speed`, in times real time, the trainees
        then stand by for an instructor to start them again, until `stopping`."""
        with Connection(endpoint, timeout=20) as connection:
            try:
                for name, world, trainee in self._roster:
                    self._seat(connection, name, world, trainee)
                    if not self.lesson.together:
                        self._drive(connection, speed, stopping)
                    elif speed:
                        connection.stand_by(name, [self.lesson.task])
                self._drive(connection, speed, stopping, linger=bool(speed))
            except BusError:
                if not stopping():
                    raise
            finally:
                for seat in self.seats:
                    seat.world.close()

    def _seat(self, connection: Connection, name: str, world: World, trainee: Trainee) -> None:
        seen, info = world.reset(seed=len(self.seats))
        events = getattr(world, "events", {})
        attempt = connection.join(trainee=name, task=self.lesson.task, pausable=True, events=events)
        self.seats.append(Seat(name, world, trainee, attempt, seen, info))

    def _drive(
        self,
        connection: Connection,
        speed: float | None,
        stopping: Callable[[], bool],
        linger: bool = False,
    ) -> None:
        lesson, due = self.lesson, time.monotonic()
        ticks = math.ceil(speed) if speed else lesson.rate // _SYNCS
        while (driving := [s for s in self.seats if not s.arrived]) or (linger and not stopping()):
            with connection.batch():
                for seat in driving:
                    seat.drive(ticks)
            for seat in driving:
                seat.listen(in_step=not speed or stopping())
            for start in connection.starts():
                fresh = (entry for entry in lesson.roster(lesson.rate) if entry[0] == start.trainee)
                self._seat(connection, *next(fresh))
            if speed:
                due = max(due + ticks / lesson.rate / speed, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
