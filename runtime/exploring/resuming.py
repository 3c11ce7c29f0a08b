"""Where a run's explorer comes from: new, with borrowed machines, or from its checkpoint."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rightseat.agents.errors import InputError
from rightseat.agents.explorer import formats
from rightseat.agents.explorer.explorer import Explorer
from rightseat.agents.explorer.repository import Repository, file_name
from rightseat.runtime.exploring.worlds import World

MOST_READINGS = 20_000_000  # steps × sensors, all of which are held in memory


class Start(NamedTuple):
    explorer: Explorer
    checkpoint: Path | None
    sources: list[str]  # the borrowed machines' references


def repository(data: Path) -> Repository:
    return Repository(data / "explorer" / "machines")


def check_steps(world: World, steps: int) -> None:
    if steps > (most := MOST_READINGS // len(world.signature.sensors)):
        raise InputError(f"{world.name} has too many sensors for that. Keep --steps to {most:,}.")


def start(world: World, steps: int, seed: int, data: Path | None, borrow: Sequence[str]) -> Start:
    """`borrow` holds references, or `all` for every other stored machine that fits the world."""
    explorer = Explorer.fresh(world.signature, seed)
    if data is None:
        if borrow:
            raise InputError("--borrow takes machines from a folder. Name it with --data DIR.")
        return Start(explorer, None, [])
    machines, name = repository(data), file_name(world.name)
    names = [one for one in borrow if one != "all"]
    if "all" in borrow:
        names += [one for one in machines.fitting(world.signature) if one != name]
    sources = sorted({machines.resolve(one) for one in names})
    mark = f"-{zlib.crc32(' '.join(sources).encode()):08x}" if sources else ""
    checkpoint = data / "explorer" / "runs" / f"{name}-{seed}{mark}.json"
    if not checkpoint.exists():
        for source in sources:
            knowledge = machines.load(source)
            try:
                explorer.borrow(knowledge)
            except InputError as error:
                raise InputError(f"--borrow {source}: {error}") from None
        return Start(explorer, checkpoint, sources)
    explorer = Explorer(formats.load_memory(checkpoint))
    if explorer.memory.signature != world.signature:
        raise InputError(f"{checkpoint}: the world's sensors or actions have changed. Delete it.")
    if explorer.steps >= steps:
        raise InputError(
            f"{checkpoint}: this run has already taken {explorer.steps:,} steps. "
            "Ask for more, change --seed, or delete the file."
        )
    return Start(explorer, checkpoint, sources)
