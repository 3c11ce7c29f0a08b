"""`rightseat service`."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from rightseat.agents.errors import InputError
from rightseat.runtime.cli.options import data_folder


def service(
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="A `serve` or `node` command line.")
    ],
    user: Annotated[
        str | None,
        typer.Option(
            help="The account that runs it.", show_default="yours, or for root, rightseat"
        ),
    ] = None,
) -> None:
    """Print a hardened systemd unit, as in `rightseat service -- serve --task crossing`."""
    import getpass

    from rightseat.runtime.operation.unit import unit

    words = command[1:] if command[0] == "rightseat" else command
    options, me = _parsed(words), getpass.getuser()
    user = user or ("rightseat" if me == "root" else me)
    data = options["data"] or (data_folder(None) if user == me and words[0] == "serve" else None)
    data = Path(data).resolve() if data else None
    program = Path(os.path.abspath(sys.argv[0]))  # noqa: PTH100
    sys.stdout.buffer.write(unit(program, words, options, user, data).encode())
    if user != me:
        print(f"The account {user} must exist, and be able to read these files.", file=sys.stderr)
    if data and not data.is_dir():
        print(f"Before it starts, make {data}, for {user} alone.", file=sys.stderr)


def _parsed(words: list[str]) -> dict[str, Any]:
    """By the command's own parser, so that a mistake shows now and not at boot."""
    if words[:1] not in (["serve"], ["node"]):
        raise InputError("only `serve` and `node` run as services. Give one of them after --.")
    app = typer.Typer(add_completion=False)
    app.command()(getattr(import_module(f"rightseat.runtime.cli.{words[0]}"), words[0]))
    options = typer.main.get_command(app).make_context(f"rightseat {words[0]}", words[1:]).params
    if tasks := options.get("task"):
        from rightseat.scenarios import find_task

        for task in tasks:
            find_task(task)
    return options
