"""Recorded sources that hold messages rather than rows: captures, SUMO's FCD and ROS 2 bags."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import numpy as np

from rightseat.agents.errors import InputError
from rightseat.agents.sim.clock import TickClock
from rightseat.agents.sim.playback import Block
from rightseat.agents.sim.sources import TRAINEES, Answer, End, Notes, Report
from rightseat.agents.sim.sources.mapping import FieldMap
from rightseat.agents.sim.spool import Spool
from rightseat.agents.sim.table.reader import trainee_of
from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.model import Task

_CAPTURES = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\xa1\xb2\x3c\x4d")
_HELD = 50_000  # ticks in memory, before they go to the spool


class Log(ABC):
    """A trainee of "" is whoever the file's name says."""

    kind: str | None = None  # of the live source that it is a capture of

    def __init__(self, path: Path, task: Task) -> None:
        self.path, self.task = path, task
        self.fields: Mapping[str, str] = {}
        self.notes: Notes = {}
        self.ports: set[int] = set()

    @property
    def silent_fields(self) -> list[str]:
        """Those that a whole log may pass without."""
        return list(self.fields) if self.kind else []

    @abstractmethod
    def reports(self) -> Iterator[Report]:
        """Raises InputError rather than give none."""


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file()


def reader(path: Path) -> type[Log] | None:
    """By what the file holds, not by its name. None means a table."""
    try:
        with path.open("rb") as file:
            head = file.read(1 << 16)
    except OSError:
        head = b""
    if head.startswith((*_CAPTURES, b"\n\r\r\n")):
        name = "Capture"
    elif is_bag(path) or head.startswith((b"SQLite format 3", b"\x89MCAP")):
        name = "Bag"
    elif b"<fcd-export" in head.replace(b"\0", b""):
        name = "Fcd"
    else:
        return None
    found: type[Log] = getattr(import_module(f"{__name__}.{name.lower()}"), name)
    return found


@dataclass
class _Attempt:
    key: int
    clock: TickClock = field(default_factory=lambda: TickClock(1e9))
    times: list[float] = field(default_factory=list)
    rows: bytearray = field(default_factory=bytearray)


def spool(path: Path, task: Task, out: Spool) -> list[tuple[str, Notes]]:
    """Put a log's attempts in the spool, under their places in the list that is returned."""
    kind = reader(path)
    assert kind is not None
    log, encoder = kind(path, task), RowEncoder(task)
    fields = FieldMap(task, log.fields, str(path))
    found: list[tuple[str, Notes]] = []
    running: dict[str, _Attempt] = {}
    heard: dict[str, object] = {}

    def flush(attempt: _Attempt) -> None:
        if ticks := len(attempt.times):
            if fault := attempt.clock.fault(times := np.array(attempt.times)):
                raise InputError(f"{path}: {found[attempt.key][0]}: {fault[1]}")
            rows = np.frombuffer(attempt.rows).reshape(ticks, len(task.inputs))
            out.add(attempt.key, Block(attempt.clock.read(times), rows))
            attempt.times, attempt.rows = [], bytearray()

    for number, report in enumerate(log.reports(), 1):
        if isinstance(report, Answer):
            continue  # to a question that the tutor may not ask this time
        if isinstance(report, End):
            if attempt := running.pop(report.trainee, None):
                flush(attempt)
                found[attempt.key][1].update(report.notes)
            continue
        if (attempt := running.get(report.trainee)) is None:
            if len(found) == TRAINEES:
                raise InputError(f"{path}: over {TRAINEES:,} attempts. Choose some in <source>.")
            attempt = running[report.trainee] = _Attempt(len(found))
            found.append((report.trainee or trainee_of(path, task), {}))
        heard |= report.values if len(heard) < 10_000 else {}
        attempt.times.append(report.time)
        attempt.rows += encoder.encode(fields.apply(report.values))[0]
        if number % _HELD == 0:
            for attempt in running.values():
                flush(attempt)
    for attempt in running.values():
        flush(attempt)
    if message := fields.mismatch([*heard, *log.silent_fields]):
        raise InputError(f"{path}: {message}")
    return [(trainee, log.notes | notes) for trainee, notes in found]
