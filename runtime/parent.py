"""A child process's tie to its parent, whose pipe closes when it ends, however it ends."""

import os
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import BinaryIO


def follow(read: Callable[[BinaryIO], bytes] = lambda pipe: pipe.readline()) -> SimpleQueue[bytes]:
    """The parent's requests. The process ends with their pipe, even if it hangs, and not before."""
    requests = SimpleQueue[bytes]()

    def listen() -> None:
        try:
            pipe = os.fdopen(0, "rb")
            while request := read(pipe):
                requests.put(request)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=listen, daemon=True).start()
    return requests


def answers() -> BinaryIO:
    """The pipe back. From now on, whatever is printed goes to the log instead."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe
