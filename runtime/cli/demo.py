"""`rightseat demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightseat.agents.errors import InputError, suggest
from rightseat.runtime.cli.options import Data, Json

if TYPE_CHECKING:
    from rich.table import Table

    from rightseat.runtime.classroom import Classroom


def demo(
    exercise: Annotated[str, typer.Argument(help="crossing, canadarm or sumo.")] = "crossing",
    headless: Annotated[
        bool, typer.Option("--headless", help="Run flat out, print the results and exit.")
    ] = False,
    speed: Annotated[float, typer.Option(min=0.01, help="Times real time, when shown.")] = 4.0,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Start the real processes, and coach and grade a class of scripted trainees."""
    import asyncio
    import tempfile

    from rich.console import Console
    from rich.live import Live

    from rightseat.agents.task.loader import load
    from rightseat.bus.hub import free_endpoint
    from rightseat.runtime import logs
    from rightseat.runtime.classroom import LESSONS, Classroom
    from rightseat.runtime.cli import display
    from rightseat.runtime.processes.supervisor import Supervisor
    from rightseat.scenarios import built_in_tasks

    if exercise not in LESSONS:
        raise InputError(f"there is no demo {exercise!r}. {suggest(exercise, LESSONS)}")
    room = Classroom(LESSONS[exercise])
    logs.configure("supervisor", quiet=True)
    data, endpoint = data or Path(tempfile.mkdtemp(prefix="rightseat-demo-")), free_endpoint()
    supervisor = Supervisor([load(built_in_tasks()[room.lesson.task])], endpoint, data, quiet=True)

    async def teach() -> None:
        pace = None if headless else speed
        console = Console(stderr=True, quiet=headless)
        with Live(console=console, transient=True, get_renderable=lambda: _board(room)):
            await asyncio.to_thread(room.run, endpoint, pace, lambda: supervisor.interrupts > 0)

    supervisor.run(lambda _: None, job=teach)
    results = [seat.attempt.result for seat in room.seats if seat.attempt.result]
    display.show(results, as_json=as_json)
    if results and not as_json:
        print(f"Try: rightseat replay {results[-1]['recording']} --check", file=sys.stderr)


def _board(room: "Classroom") -> "Table":
    from rich import box
    from rich.table import Table

    from rightseat.runtime.cli import display

    table = Table(title=f"{room.lesson.title} (Ctrl-C ends)", box=box.SIMPLE_HEAD)
    for heading in ("Trainee", "Time", "Now"):
        table.add_column(heading, no_wrap=True)
    table.add_column("The tutor's latest words", ratio=1)
    for seat in list(room.seats):
        said = seat.advice[-1] if seat.advice else None
        fresh = said is not None and seat.info["time"] - said.time < 10
        style = "dim" if not (said and fresh) else "bold red" if said.kind == "danger" else "yellow"
        table.add_row(
            seat.name,
            display.clock(seat.info["time"]),
            display.grade(result)
            if (result := seat.attempt.result)
            else room.lesson.status(seat.seen),
            display.plain(said.text if said else "", style),
        )
    return table
