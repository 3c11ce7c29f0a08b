"""A run of `learn`: from files to a model file, or from a data folder to a candidate."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rightseat.agents.cog.learning import learner
from rightseat.agents.cog.learning.history import RatedAttempt
from rightseat.agents.cog.model import overlay, storage
from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.kernel import prepare_numba
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.task.model import Task
from rightseat.runtime.cli import display
from rightseat.runtime.enrolment import Registrar
from rightseat.runtime.learning import lessons, printing
from rightseat.runtime.learning.shelf import Shelf

_REST = 4  # even at idle priority, a busy process slows a server on a neighbouring core
_LONGEST_REST = 10.0  # s
_LOOK = 2.0  # s between looks at the data folder


@dataclass(frozen=True)
class Job:
    task: Task
    start: Path | None  # a model to revise
    seed: int
    profiles: Path | None
    as_json: bool

    def from_files(self, files: Sequence[Path], data: Path | None, out: Path) -> None:
        if out.is_file() and out.stat().st_size and not storage.is_model(out):
            raise InputError(f"{out}: this is not a model, and would be overwritten. Change --out.")
        earlier = storage.read(self.start) if self.start else None
        with replacing(out) as file:
            attempts = list(lessons.read(files, self.task, Registrar(data, None, self.profiles)))
            file.write(model := self._learn(attempts, earlier))
        printing.print_candidate(model, earlier, as_json=self.as_json)

    def from_folder(self, data: Path, *, watch: bool) -> None:
        if not (data / "recordings").is_dir():
            raise InputError(f"{data}: nothing has been recorded here. Check --data.")
        archive, shelf = Archive(data), Shelf(data, self.task)
        seen, attempts, fresh = set[str](), list[RatedAttempt](), True
        while True:
            for result in archive.results():
                if result["task"] == self.task.id and result["recording"] not in seen:
                    seen.add(result["recording"])
                    for attempt in lessons.recorded(Path(result["recording"]), self.task):
                        if attempt.ratings:
                            attempts.append(attempt)
                            fresh = True
            while sum(len(attempt.times) for attempt in attempts) > lessons.TICKS:
                del attempts[0]
            if fresh:
                fresh, in_force = False, shelf.in_force()
                earlier = storage.read(self.start) if self.start else in_force
                try:
                    model = self._learn(attempts, earlier, _REST)
                except learner.TooFewRatings as shortage:
                    if not watch:
                        raise
                    print(f"rightseat: waiting, because {shortage}", file=sys.stderr)
                else:
                    shelf.add(model)
                    printing.print_candidate(model, in_force, as_json=self.as_json)
            if not watch:
                return
            time.sleep(_LOOK)

    def _learn(
        self, attempts: Sequence[RatedAttempt], earlier: bytes | None, rest: float = 0
    ) -> bytes:
        """After each step, it rests `rest` times as long as the step took."""
        prepare_numba()
        if earlier:
            overlay.grader(self.task, earlier, str(self.start or "the model in force"))
        with display.progress() as bar:
            job, began = bar.add_task("Learning", total=1), time.process_time()

            def advance(share: float) -> None:
                nonlocal began
                bar.advance(job, share)
                time.sleep(min(rest * (time.process_time() - began), _LONGEST_REST))
                began = time.process_time()

            start = storage.decode(earlier) if earlier else None
            model, notes = learner.learn(self.task, attempts, start, self.seed, advance)
        for note in notes:
            print(f"rightseat: not learned: {note}", file=sys.stderr)
        return storage.encode(model)
