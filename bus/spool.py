"""An attempt's encoded ticks, kept until they are on the Recorder's disk."""

import os
import tempfile
from collections import deque
from itertools import islice
from typing import IO

from rightseat.bus.seat import WINDOW


class Spool:
    """The oldest `WINDOW` ticks are in memory, ready to send. Any more wait in a file."""

    def __init__(self) -> None:
        self.stored = 0
        self.total = 0
        self._window: deque[bytes] = deque()
        self._file: IO[bytes] | None = None
        self._read_at = 0

    def append(self, tick: bytes) -> None:
        self.total += 1
        if self._file is None and len(self._window) < WINDOW:
            self._window.append(tick)
            return
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self._file.write(len(tick).to_bytes(4) + tick)

    def unsent(self, first: int) -> list[bytes]:
        """The ticks in the window from index `first` on."""
        count = self.stored + len(self._window) - first
        return list(islice(reversed(self._window), count))[::-1]

    def release(self, stored: int) -> None:
        while self.stored < stored and self._window:
            self._window.popleft()
            self.stored += 1
        if file := self._file:
            file.seek(self._read_at)
            while len(self._window) < min(WINDOW, self.total - self.stored):
                self._window.append(file.read(int.from_bytes(file.read(4))))
            self._read_at = file.tell()
            if file.seek(0, os.SEEK_END) == self._read_at:
                self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._read_at = None, 0
