"""`rightseat restore`."""

from pathlib import Path
from typing import Annotated

import typer

from rightseat.runtime.cli.options import Data, data_folder


def restore(
    folder: Annotated[Path, typer.Argument(help="A backup, or a node's copy.")], data: Data = None
) -> None:
    """Make a new data folder from a backup. `serve` then carries on with its attempts."""
    from rightseat.runtime.backup import folders

    folders.restore(folder, data_folder(data))
