"""A task's models in a data folder. One grades new attempts only once it has been approved."""

from pathlib import Path

import msgspec
from filelock import FileLock

from rightseat.agents.cog.model import storage
from rightseat.agents.errors import InputError, suggest
from rightseat.agents.files import replacing
from rightseat.agents.task.model import Task


class _Approvals(msgspec.Struct):
    format: int = 1
    approved: list[str] = []  # ids, oldest first; the last is in force


class Shelf:
    def __init__(self, data: Path, task: Task) -> None:
        self._task, self._folder = task, data / "models" / f"task-{task.id}"
        self._file = self._folder / "approved.json"

    def models(self) -> list[bytes]:
        """Oldest first."""
        paths = sorted(self._folder.glob("*.model"), key=lambda path: path.stat().st_mtime_ns)
        return [storage.read(path) for path in paths]

    def in_force(self) -> bytes | None:
        approved = self._approvals().approved
        return storage.read(self._path(approved[-1])) if approved else None

    def find(self, name: str) -> bytes:
        """By its id, or as a file."""
        known = [path.stem for path in self._folder.glob("*.model")]
        if name not in known and not Path(name).is_file():
            raise InputError(f"{name}: no such model or file. {suggest(name, known)}")
        return storage.read(self._path(name) if name in known else Path(name))

    def add(self, model: bytes) -> None:
        self._folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        if not (path := self._path(storage.identify(model))).exists():
            with replacing(path) as file:
                file.write(model)

    def approve(self, model: bytes) -> None:
        from rightseat.agents.cog.model.overlay import grader

        grader(self._task, model, name := storage.identify(model))
        self.add(model)
        with FileLock(self._folder / "lock"):
            if (approved := self._approvals().approved)[-1:] != [name]:
                self._save([*approved, name])

    def roll_back(self) -> None:
        if not self._approvals().approved:
            raise InputError(f"no model is in force for {self._task.id}, so there is none to undo.")
        with FileLock(self._folder / "lock"):
            self._save(self._approvals().approved[:-1])

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.model"

    def _approvals(self) -> _Approvals:
        try:
            approvals = msgspec.json.decode(self._file.read_bytes(), type=_Approvals)
        except FileNotFoundError:
            return _Approvals()
        except ValueError:
            raise InputError(
                f"{self._file}: damaged. Remove it, and approve a model again."
            ) from None
        if approvals.format > _Approvals().format:
            raise InputError(f"{self._file}: written by a newer Rightseat. Upgrade to open it.")
        return approvals

    def _save(self, approved: list[str]) -> None:
        with replacing(self._file) as file:
            file.write(msgspec.json.encode(_Approvals(approved=approved)))
