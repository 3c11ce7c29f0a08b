"""A run of `learn`: from files to a model file, or from a data folder to a candidate."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rightseat.agents.cog.learning import learner
from rightseat.agents.cog.learning.history import RatedAttempt
from rightseat.agents.cog.model import storage
from rightseat.agents.errors import InputError
from rightseat.agents.recorder.archive import Archive
from rightseat.runtime.batch.learning import Candidate, Learning
from rightseat.runtime.cli import display
from rightseat.runtime.enrolment import Registrar
from rightseat.runtime.learning import lessons, printing
from rightseat.runtime.learning.shelf import Shelf

_REST = 4  # even at idle priority, a busy process slows a server on a neighbouring core
_LONGEST_REST = 10.0  # s
_LOOK = 2.0  # s between looks at the data folder


@dataclass(frozen=True)
class Job:
    learning: Learning
    profiles: Path | None
    as_json: bool

    def from_files(self, files: Sequence[Path], data: Path | None, out: Path) -> None:
        earlier = self._start()
        with _progress() as advance:
            registrar = Registrar(data, None, self.profiles)
            candidate = self.learning.from_files(files, registrar, out, advance)
        self._print(candidate, earlier)

    def from_folder(self, data: Path, *, watch: bool) -> None:
        if not (data / "recordings").is_dir():
            raise InputError(f"{data}: nothing has been recorded here. Check --data.")
        task = self.learning.task
        archive, shelf = Archive(data), Shelf(data, task)
        seen, attempts, fresh = set[str](), list[RatedAttempt](), True
        while True:
            for result in archive.results():
                if result["task"] == task.id and result["recording"] not in seen:
                    seen.add(result["recording"])
                    for attempt in lessons.recorded(Path(result["recording"]), task):
                        if attempt.ratings:
                            attempts.append(attempt)
                            fresh = True
            while sum(len(attempt.times) for attempt in attempts) > lessons.TICKS:
                del attempts[0]
            if fresh:
                fresh, in_force = False, shelf.in_force()
                earlier = self._start() or in_force
                try:
                    with _progress(_REST) as advance:
                        candidate = self.learning.learn(attempts, earlier, advance)
                except learner.TooFewRatings as shortage:
                    if not watch:
                        raise
                    print(f"rightseat: waiting, because {shortage}", file=sys.stderr)
                else:
                    shelf.add(candidate.model)
                    self._print(candidate, in_force)
            if not watch:
                return
            time.sleep(_LOOK)

    def _start(self) -> bytes | None:
        return storage.read(self.learning.start) if self.learning.start else None

    def _print(self, candidate: Candidate, current: bytes | None) -> None:
        for note in candidate.notes:
            print(f"rightseat: not learned: {note}", file=sys.stderr)
        printing.print_candidate(candidate.model, current, as_json=self.as_json)


@contextmanager
def _progress(rest: float = 0) -> Iterator[Callable[[float], None]]:
    """After each step, it rests `rest` times as long as the step took."""
    with display.progress() as bar:
        job, began = bar.add_task("Learning", total=1), time.process_time()

        def advance(share: float) -> None:
            nonlocal began
            bar.advance(job, share)
            time.sleep(min(rest * (time.process_time() - began), _LONGEST_REST))
            began = time.process_time()

        yield advance
