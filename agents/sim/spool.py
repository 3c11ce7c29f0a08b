"""The ticks of trainees who share a file, kept on disk until each one's turn."""

import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Self

import numpy as np

from rightseat.agents.sim.playback import Block


class Spool:
    def __init__(self, width: int) -> None:
        self._width = width
        self._places: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, key: Hashable, block: Block) -> None:
        self._places[key].append((self._file.seek(0, 2), len(block.times)))
        self._file.write(block.times.tobytes() + block.values.tobytes())

    def blocks(self, key: Hashable) -> Iterator[Block]:
        for offset, ticks in self._places[key]:
            self._file.seek(offset)
            data = bytearray(self._file.read(8 * ticks * (1 + self._width)))
            cells = np.frombuffer(data, offset=8 * ticks).reshape(ticks, self._width)
            yield Block(np.frombuffer(data, np.int64, ticks), cells)
