"""`rightseat rules`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def rules(
    model: Annotated[Path, typer.Argument(help="A model from `rightseat learn`.")],
    xml: Annotated[
        bool, typer.Option("--xml", help="Print a whole task that runs without the model.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object a rule.")] = False,
) -> None:
    """Print a model's rules, ranked by penalty."""
    from rightseat.agents.cog.model import storage
    from rightseat.agents.cog.model.editing import standalone_xml
    from rightseat.runtime.learning.printing import print_rules

    loaded = storage.load(model)
    if xml:
        sys.stdout.buffer.write(standalone_xml(loaded).encode())
    else:
        print_rules(loaded, as_json=as_json)
