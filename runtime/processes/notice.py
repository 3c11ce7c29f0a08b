"""`server.json`, by which other commands find the server that is using a data folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil

from rightseat.agents.files import replacing
from rightseat.bus.sockets import Address

_NAME = "server.json"


class Notice(msgspec.Struct, frozen=True):
    pid: int
    started: float  # the process, as a later one may get its pid
    listen: str
    bus: Address
    agents: list[str]  # the processes that send heartbeats
    scheduler: str | None
    mirrored: bool


@contextmanager
def posted(data: Path, notice: Notice) -> Iterator[None]:
    with replacing(data / _NAME) as file:
        file.write(msgspec.json.encode(notice))
    try:
        yield
    finally:
        (data / _NAME).unlink(missing_ok=True)


def read(data: Path) -> Notice | None:
    """None unless that server is still running."""
    with suppress(OSError, ValueError, psutil.Error):
        notice = msgspec.json.decode((data / _NAME).read_bytes(), type=Notice)
        if abs(psutil.Process(notice.pid).create_time() - notice.started) < 2:
            return notice
    return None
