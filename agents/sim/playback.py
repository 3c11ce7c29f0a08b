"""A recorded source as the messages that the SimAgent would have published for it live."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.bus import messages as m

T = TypeVar("T")
_CHECKPOINT_BYTES = 8 << 20


class Block(NamedTuple):
    times: Ints  # [tick], in ns from the attempt's first tick
    values: Floats  # [tick, input]


def read_ahead(blocks: Iterator[T]) -> Iterator[T]:
    """Read each block on another thread while the one before it is being used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while block := coming.result():
            coming = reader.submit(next, blocks, None)
            yield block


def frames(attempt: int, blocks: Iterable[Block]) -> Iterator[m.Frame | m.Checkpoint]:
    ticks = unsaved = 0
    for times, values in blocks:
        if count := len(times):
            ticks, unsaved = ticks + count, unsaved + times.nbytes + values.nbytes
            yield m.Frame([attempt], [count], [ticks], bytearray(times), bytearray(values))
        if unsaved > _CHECKPOINT_BYTES:
            unsaved = 0
            yield m.Checkpoint()
