"""`rightseat node`."""

from pathlib import Path
from typing import Annotated

import typer


def node(
    scheduler: Annotated[str, typer.Argument(help="Its address, as in 10.0.0.1:7410.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="From `rightseat enrol --node`.")],
    host: Annotated[
        str | None,
        typer.Option(help="This machine's address.", show_default="the one that reaches the head"),
    ] = None,
    shards: Annotated[int, typer.Option(min=0, max=256, help="Processes that grade.")] = 1,
    jobs: Annotated[
        int | None,
        typer.Option(min=0, max=256, help="Processes for batch work.", show_default="one a core"),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where it may keep a copy of the school.")
    ] = None,
) -> None:
    """Lend this machine to a cluster. Ctrl-C drains it: its attempts carry on elsewhere."""
    import platformdirs

    from rightseat.runtime.cluster import node

    node.run(
        scheduler, key, host, shards, jobs, data or platformdirs.user_data_path("rightseat-node")
    )
