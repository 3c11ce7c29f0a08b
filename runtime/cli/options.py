"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object for each attempt.")]
Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for recordings and their index.")
]


Model = Annotated[Path | None, typer.Option(metavar="M", help="A model from `rightseat learn`.")]
Profiles = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="A table of the trainees' profiles.")
]


def data_folder(data: Path | None) -> Path:
    import platformdirs

    return data or platformdirs.user_data_path("rightseat")
