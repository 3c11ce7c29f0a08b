"""What `explore` and `transfer` ask of their users. Nothing heavy is imported here."""

from pathlib import Path
from typing import Annotated

import typer

from rightseat.agents.errors import InputError

Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Decides the run.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the result.")]


def check_places(out: Path | None, data: Path | None) -> None:
    """Refuse a bad place before the run, rather than after it."""
    if out and (out.suffix.lower() != ".svg" or out.is_dir()):
        raise InputError(f"--out {out}: the drawing is an SVG file. Give a name ending in .svg.")
    if out and not out.parent.is_dir():
        raise InputError(f"--out {out}: there is no folder {out.parent}. Make it first.")
    if data and data.exists() and not data.is_dir():
        raise InputError(f"--data {data}: this is a file. Give a folder.")
