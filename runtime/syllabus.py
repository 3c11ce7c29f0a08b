"""The task that a new attempt gets: the one that is served, or its revision from the rule bench.

Revisions are files numbered from 1, and none is ever changed. So a process that has read the Nth
learns of a newer one by looking for the next file. The latest is in force for as long as the served
task is the one that it was made from: whoever edits the served file means that edit to count.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task

FORMAT = 1


class Revision(msgspec.Struct, frozen=True):
    format: int
    number: int
    base: str  # SHA-256 of the served task
    text: str | None  # as it was typed. None goes back to the served task.
    author: str
    note: str
    saved: float  # seconds since 1970


class Syllabus(Mapping[str, Task]):
    """Raises InputError for a revision that cannot be read, rather than grade by other rules."""

    def __init__(self, data: Path, tasks: Sequence[Task]) -> None:
        self._data, self.served = data, {task.id: task for task in tasks}
        self._known = {task.id: (0, task) for task in tasks}  # the latest revision that was read
        for name in self.served:
            self._look(name)

    def __getitem__(self, name: str) -> Task:
        return self._look(name)[1]

    def __contains__(self, name: object) -> bool:
        return name in self.served

    def __iter__(self) -> Iterator[str]:
        return iter(self.served)

    def __len__(self) -> int:
        return len(self.served)

    def latest(self, name: str) -> int:
        """The number of the task's latest revision, or 0."""
        return self._look(name)[0]

    def revision(self, name: str, number: int) -> Revision:
        path = self._path(name, number)
        try:
            revision = msgspec.json.decode(path.read_bytes(), type=Revision)
        except (OSError, ValueError):
            raise InputError(f"{path}: cannot be read. Restore it from a backup.") from None
        if revision.format > FORMAT:
            raise InputError(f"{path}: written by a newer Rightseat. Upgrade to open it.")
        return revision

    def fits(self, name: str, revision: Revision) -> bool:
        """Whether it was made from the task that is served now."""
        return revision.base == _digest(self.served[name])

    def save(self, name: str, text: str | None, author: str, note: str, after: int) -> int:
        """Add the revision that follows number `after`, unless somebody else has."""
        if text is not None and from_xml(text).id != name:
            raise InputError(f"a revision keeps its task's id. Write id={name!r}.")
        folder = self._path(name, 1).parent
        self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if (latest := self.latest(name)) != after:
                raise InputError(
                    f"revision {latest} was saved while you were editing. Open it in another "
                    "tab, and make your changes there."
                )
            base = _digest(self.served[name])
            revision = Revision(FORMAT, latest + 1, base, text, author, note, time.time())
            with replacing(self._path(name, revision.number)) as file:
                file.write(msgspec.json.encode(revision))
        return revision.number

    def _look(self, name: str) -> tuple[int, Task]:
        number = known = self._known[name][0]
        while self._path(name, number + 1).exists():
            number += 1
        if number != known:
            revision, task = self.revision(name, number), self.served[name]
            if revision.text is not None and self.fits(name, revision):
                task = from_xml(revision.text)
            self._known[name] = number, task
        return self._known[name]

    def _path(self, name: str, number: int) -> Path:
        return self._data / "revisions" / f"task-{name}" / f"{number}.json"


def _digest(task: Task) -> str:
    return hashlib.sha256(task.xml.encode()).hexdigest()
