"""A node's part in the mirror: it keeps a copy of the head's data folder."""

import asyncio
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from distributed import Worker

from rightseat.runtime.backup.copy import Copy
from rightseat.runtime.backup.steps import Held, Step


class Keeper:
    """It outlives the workers of its process, so a new one carries on where the last stopped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.thread = ThreadPoolExecutor(1)
        self._copy: Copy | None = None
        self._session = ""

    def begin(self, session: str, identity: str, run: str) -> Held:
        if not self._copy or self._copy.folder.name != identity:
            self._close()
            self._copy = Copy(self.folder / identity)
        self._session = session
        return self._copy.begin(run)

    def apply(self, session: str, steps: list[Step], finished: bool) -> None:
        if not self._copy or session != self._session:
            raise RuntimeError("the copy has passed to another session")
        self._copy.apply(steps)
        if finished:
            self._copy.finish()

    def discard(self, identity: str) -> None:
        self._close()
        shutil.rmtree(self.folder / identity, ignore_errors=True)

    def _close(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = None


def holds(worker: Worker, identity: str) -> bool | None:
    """Whether the worker has a copy of that folder. None if it keeps none."""
    keeper = worker.extensions.get("keeper")
    return keeper and (keeper.folder / identity).is_dir()


async def ask(method: Callable[..., Any], *args: object, dask_worker: Worker) -> Any:
    """What the head runs on the worker."""
    keeper = dask_worker.extensions["keeper"]
    return await asyncio.wrap_future(keeper.thread.submit(method, keeper, *args))
