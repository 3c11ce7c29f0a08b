"""`rightseat init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def init(
    files: Annotated[
        list[str], typer.Argument(help="Logs, or a live source such as dis://127.0.0.1:3000.")
    ],
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", min=1e-6, max=1e6, help="Rows a second, for want of a clock."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=600, help="How long to listen to a live source.")
    ] = 6.0,
) -> None:
    """Print a starter task from a source's columns, units and clock."""
    from rightseat.agents.sim import logs, recorded, sources
    from rightseat.runtime.starter import streams, tables
    from rightseat.runtime.starter.writer import Writer

    if live := sources.parse(files[0]):
        print(f"rightseat: listening for {seconds:g} s ...", file=sys.stderr)
        survey = streams.of_live(*live, seconds)
    elif reader := logs.reader((paths := recorded.files(map(Path, files)))[0]):
        survey = streams.of_log(paths[0], reader)
    else:
        survey = tables.survey(paths, rate)
    sys.stdout.buffer.write(Writer(survey).text().encode())
