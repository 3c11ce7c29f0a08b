"""`rightseat backup`."""

from pathlib import Path
from typing import Annotated

import typer

from rightseat.runtime.cli.options import Data, data_folder


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder, or an earlier backup.")],
    data: Data = None,
) -> None:
    """Copy the data folder, also while it is being served. A second run copies what has changed."""
    from rightseat.runtime.backup import folders

    folders.back_up(data_folder(data), folder)
