"""`rightseat assess`."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightseat.agents.errors import InputError
from rightseat.runtime.cli.options import Data, Json, Model, Profiles

if TYPE_CHECKING:
    from rightseat.agents.sim.recorded import Recorded
    from rightseat.agents.task.model import Task
    from rightseat.runtime.enrolment import Registrar
    from rightseat.runtime.processes.loop import Loop


def assess(
    files: Annotated[list[Path], typer.Argument(help="Logs, or folders of them.")],
    task: Annotated[str, typer.Option(help="A task file, or a built-in name.")],
    trace: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write one row a tick.")
    ] = None,
    model: Model = None,
    profiles: Profiles = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Assess recorded files with the same agents as live. With --data, keep recordings."""
    from rightseat.runtime.cli import display
    from rightseat.runtime.enrolment import Registrar

    display.show(
        _results(files, task, trace, data, Registrar(data, model, profiles)), as_json=as_json
    )


def _results(
    files: list[Path], name: str, out: Path | None, data: Path | None, registrar: "Registrar"
) -> Iterator[dict[str, Any]]:
    from rightseat.agents.task.loader import load
    from rightseat.scenarios import find_task

    task = load(task_path := find_task(name))

    from rightseat.agents.sim import logs, recorded

    files = recorded.files(files)
    if out and out.exists() and any(p.exists() and out.samefile(p) for p in (*files, task_path)):
        raise InputError(f"{out}: the trace would overwrite an input. Choose another name.")

    from rightseat.agents.cog.agent import CogAgent
    from rightseat.agents.cog.trace import Trace
    from rightseat.agents.files import replacing
    from rightseat.agents.kernel import prepare_numba
    from rightseat.agents.recorder.archive import Archive
    from rightseat.runtime.cli import display
    from rightseat.runtime.processes.loop import Loop

    prepare_numba()
    with ExitStack() as stack:
        trace = Trace(stack.enter_context(replacing(out))) if out else None
        loop = Loop(Archive(data) if data else None, CogAgent(trace))
        bar = stack.enter_context(display.progress())
        job = bar.add_task("Assessing", total=sum(p.stat().st_size for p in files if p.is_file()))
        several = len(files) > 1 or task.trainee_column or any(map(logs.reader, files))
        for attempt in recorded.attempts(files, task, partial(bar.advance, job)):
            if trace and several:
                trace.trainee = attempt.trainee
            yield grade(loop, task, attempt, registrar)


def grade(
    loop: "Loop", task: "Task", attempt: "Recorded", registrar: "Registrar"
) -> dict[str, Any]:
    trainee, source, blocks, notes = attempt
    enrolment = registrar.enrol(task, trainee)
    return loop.assess(task, trainee, source, blocks, enrolment, lambda: ("normal", notes))
