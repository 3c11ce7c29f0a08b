"""`rightseat results`."""

from typing import Annotated

import typer

from rightseat.agents.errors import InputError
from rightseat.runtime.cli.options import Data, Json, data_folder


def results(
    trainee: Annotated[str | None, typer.Option(help="Only this trainee's attempts.")] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """List the recorded attempts, oldest first, with their grades as they now stand."""
    from rightseat.agents.recorder.archive import Archive
    from rightseat.runtime.cli import display
    from rightseat.runtime.debrief.marks import standings

    if not (folder := data_folder(data)).joinpath("recordings").is_dir():
        raise InputError(f"{folder}: nothing has been recorded here. Check --data.")
    display.show(standings(folder, Archive(folder).results(trainee)), as_json=as_json)
