"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object for each attempt.")]
Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for recordings and their index.")
]


def data_folder(data: Path | None) -> Path:
    import platformdirs

    return data or platformdirs.user_data_path("rightseat")
