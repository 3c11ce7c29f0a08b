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
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=256, help="Processes at most. Default: one a core."),
]
Cluster = Annotated[
    bool, typer.Option("--cluster", help="Work on the cluster of the data folder's server.")
]
Server = Annotated[Path | None, typer.Option(metavar="DIR", help="The server's data folder.")]


def data_folder(data: Path | None) -> Path:
    import platformdirs

    return data or platformdirs.user_data_path("rightseat")


def cluster_of(cluster: bool, data: Path | None) -> Path | None:
    return data_folder(data) if cluster else None
