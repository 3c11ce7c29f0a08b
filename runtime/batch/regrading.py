"""Regrading recordings. Each is replayed alone, and none is written to."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rightseat.agents.errors import InputError
from rightseat.runtime.batch import Workers

Result = dict[str, Any]
GRADE = ("passed", "faults", "constructs")  # what it takes for a grade to have changed
_SECONDS = 0.005  # roughly, for a recording of a few minutes


def recordings(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the recordings in it, and so does a data folder."""
    found = []
    for path in paths:
        inside = (
            [*path.glob("*.mcap"), *path.glob("recordings/*.mcap")] if path.is_dir() else [path]
        )
        inside = [p for p in inside if p == path or not p.name.startswith("._")]  # macOS's forks
        if not inside:
            raise InputError(f"{path}: no recordings here. Name a data folder, or .mcap files.")
        found += sorted(inside)
    return list({path.absolute(): path for path in found}.values())


def regrade(
    files: Sequence[Path], task: str | None, model: Path | None, workers: Workers, *, check: bool
) -> Iterator[Result | InputError]:
    """Each new result, with the recorded grade as `before`, or why there is none.

    A folder holds several exercises. So where some recordings have the id of the given task or
    model, the rest are left out.
    """
    xml, weights, only = _graders(task, model)
    others = []
    with closing(_run(_Regrade(xml, weights, only, check), files, workers)) as outcomes:
        met = False
        for path, outcome in outcomes:
            met |= isinstance(outcome, dict)
            if outcome is None:
                others.append(path)
            else:
                yield outcome
    if not met:
        with closing(_run(_Regrade(xml, weights, None, check), others, workers)) as outcomes:
            yield from (outcome for _, outcome in outcomes if outcome is not None)


def _run(
    job: "_Regrade", files: Sequence[Path], workers: Workers
) -> Generator[tuple[Path, Result | InputError | None], None, None]:
    with closing(workers.outcomes(job, files, seconds=_SECONDS, resume=True)) as outcomes:
        for path, outcome in zip(files, outcomes, strict=True):
            if isinstance(outcome, dict):
                outcome |= {"recording": str(path)}
            elif outcome is not None and str(path) not in str(outcome):
                outcome = InputError(f"{path}: {outcome}")
            yield path, outcome


def _graders(task: str | None, model: Path | None) -> tuple[str | None, bytes | None, str | None]:
    """The task's XML, the model, and the id of the task that they are for."""
    if not task and not model:
        return None, None, None

    from rightseat.agents.cog.model import editing, storage
    from rightseat.agents.task.loader import from_xml, load
    from rightseat.scenarios import find_task

    weights = storage.read(model) if model else None
    if not task:
        return None, weights, from_xml(storage.decode(weights).task).id
    loaded = load(find_task(task))
    if weights:
        editing.checked(loaded, weights, str(model))
    return loaded.xml, weights, loaded.id


@dataclass(frozen=True)
class _Regrade:
    xml: str | None
    model: bytes | None
    only: str | None  # a task's id
    check: bool

    def __call__(self, path: Path) -> Result | None:
        # Imported late, so that helpers start while the caller loads its kernels.
        from rightseat.agents.kernel import prepare_numba
        from rightseat.agents.task.loader import from_xml
        from rightseat.runtime.processes.replay import Replay

        prepare_numba()
        again = Replay(path)
        if self.only not in (None, again.task.id):
            return None
        if self.xml or self.model:
            again = Replay(path, from_xml(self.xml) if self.xml else None, self.model)
        result = again.run(None, lambda _: None)
        before = {name: again.original.get(name) for name in GRADE}
        result |= {"before": before, "changed": any(result[n] != before[n] for n in GRADE)}
        if self.check:
            result |= {"differences": again.differences(result), "same_tutor": again.same_tutor}
        return result
