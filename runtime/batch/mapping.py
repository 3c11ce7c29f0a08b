"""The ordered map.

Items queue up in chunks, for helper processes or for the cluster. On one machine the caller works
too: whenever the next result is not ready, it takes back a chunk that no helper has begun. So a
job that ends before a helper has started never waits for one.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

from rightseat.agents.errors import InputError
from rightseat.runtime.batch import helpers
from rightseat.runtime.batch.chunks import Done, Function, work
from rightseat.runtime.batch.memo import Memo, Sealed, sealed

T = TypeVar("T")
R = TypeVar("R")
_CHUNK_ITEMS = 100
_AHEAD = 200  # finished chunks that may wait for an earlier one


class Pool(Protocol):
    width: int  # chunks to keep in hand
    chunk_seconds: float

    def submit(self, items: list[Any]) -> Future[Done | None]:
        """A result of None leaves the chunk to the caller."""

    def expect(self, seconds: float) -> None:
        """About so much work is left."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # processes at most, the caller included; None is one for each core
    cluster: Path | None = None  # the data folder of a server whose cluster does the work instead
    progress: Callable[[int, int], object] = lambda done, total: None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"{self.jobs} jobs would do no work. Give 1 or more.")

    def map(
        self,
        function: Callable[[T], R],
        items: Sequence[T],
        *,
        seconds: float = 0.0,
        resume: bool = False,
    ) -> Generator[R, None, None]:
        """Each item's result in order, until one raises.

        `seconds` is a guess at an item's cost, by which helpers start early for a long job. With
        `resume`, results must be plain data, and an unfinished run leaves them for the next.
        """
        with closing(self.outcomes(function, items, seconds=seconds, resume=resume)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, InputError):
                    raise outcome
                yield outcome

    def outcomes(
        self,
        function: Callable[[T], R],
        items: Sequence[T],
        *,
        seconds: float = 0.0,
        resume: bool = False,
    ) -> Generator[R | InputError, None, None]:
        """As `map`, but a bad item gives its error, and the rest go on."""
        with ExitStack() as stack:
            memo = stack.enter_context(Memo(function)) if resume else None
            known = memo.recall(items) if memo else {}
            left = [item for place, item in enumerate(items) if place not in known]
            job: Function = partial(sealed, function) if memo else function
            pool = stack.enter_context(self._pool(job, len(left), seconds))
            fresh = _ordered(job, left, pool, take_part=self.cluster is None)
            for place, item in enumerate(items):
                outcome = known.pop(place) if place in known else next(fresh)
                if isinstance(outcome, Exception) and not isinstance(outcome, InputError):
                    raise outcome
                if memo and isinstance(outcome, Sealed):
                    outcome = memo.keep(item, outcome)
                self.progress(place + 1, len(items))
                yield outcome

    def _pool(self, function: Function, count: int, seconds: float) -> AbstractContextManager[Pool]:
        if self.cluster is not None:
            from rightseat.runtime.batch import nodes

            return nodes.pool(function, self.cluster, self.jobs)
        return helpers.pool(function, min(self.jobs or cores(), count) - 1, count * seconds)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class _Chunk:
    items: list[Any]
    future: Future[Done | None]


def _ordered(function: Function, items: list[Any], pool: Pool, *, take_part: bool) -> Iterator[Any]:
    queue, waiting, left, size = deque[_Chunk](), iter(items), len(items), 1
    costs = deque([0.0], maxlen=2)  # s an item, in the latest chunks: one may have loaded kernels

    def do_here(chunk: _Chunk) -> Done:
        chunk.future = Future()
        chunk.future.set_result(done := work(function, chunk.items))
        costs.append(done.seconds / len(done.outcomes))
        pool.expect(min(costs) * (left + sum(len(c.items) for c in queue if not c.future.done())))
        return done

    def resized(done: Done) -> int:
        fitting = pool.chunk_seconds * len(done.outcomes) / max(done.seconds, 1e-6)
        return max(min(int(fitting), 2 * len(done.outcomes), _CHUNK_ITEMS), 1)

    while left or queue:
        unfinished = [chunk for chunk in queue if not chunk.future.done()]
        while left and len(unfinished) < pool.width and len(queue) < pool.width + _AHEAD:
            some = list(islice(waiting, min(size, -(-left // pool.width))))
            left -= len(some)
            queue.append(_Chunk(some, pool.submit(some)))
            unfinished.append(queue[-1])
        if queue[0].future.done():
            first = queue.popleft()
            size = resized(done := first.future.result() or do_here(first))
            yield from done.outcomes
        elif take_part and (mine := next((c for c in unfinished if c.future.cancel()), None)):
            size = resized(do_here(mine))
        else:
            wait([chunk.future for chunk in unfinished], return_when=FIRST_COMPLETED)
