"""A few items, worked through in one go by whichever process has them."""

import gc
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Function = Callable[[Any], Any]


class Done(NamedTuple):
    outcomes: list[Any]  # each item's result, or what it raised
    seconds: float


def work(function: Function, items: Sequence[Any]) -> Done:
    began, outcomes = time.perf_counter(), []
    for item in items:
        try:
            outcomes.append(function(item))
        except Exception as error:
            error.add_note("".join(traceback.format_tb(error.__traceback__)))  # pickle drops it
            outcomes.append(error.with_traceback(None))
        gc.collect(0)  # an item's agents refer to each other, and hold megabytes of arrays
    return Done(outcomes, time.perf_counter() - began)
