"""One thread keeps all of a process's connections alive, so that a simulator may pause."""

import threading
import time
from collections.abc import Callable
from weakref import WeakMethod

_PERIOD = 0.1  # s
_TOGETHER = 20  # connections at most, so that the simulator's thread never waits long for its turn
_methods: set[WeakMethod[Callable[[], None]]] = set()
_lock = threading.Lock()
_thread: threading.Thread | None = None


def watch(method: Callable[[], None]) -> None:
    """Call a bound method now and then, for as long as its object lives."""
    global _thread
    with _lock:
        _methods.add(WeakMethod(method, _methods.discard))
        if _thread is None or not _thread.is_alive():
            _thread = threading.Thread(target=_run, name="rightseat", daemon=True)
            _thread.start()


def _run() -> None:
    while True:
        references = list(_methods.copy())
        turns = len(references) // _TOGETHER + 1
        for turn in range(turns):
            time.sleep(_PERIOD / turns)
            for reference in references[turn::turns]:
                if method := reference():
                    method()
