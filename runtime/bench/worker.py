"""One run: its errand is the first line of input, and each line of output is news of it."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import psutil

from rightseat.agents.errors import InputError
from rightseat.runtime.batch import priority

Tell = Callable[[float], None]  # the share that is done


class Errand(msgspec.Struct, frozen=True):
    kind: str  # a function of `work`
    data: str
    name: str  # the task's id
    task: str  # XML
    model: str | None = None  # its file
    most: int | None = None  # of the latest attempts
    patient: bool = False  # it is to take only idle time, and to rest as well


def _follow_console() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    errand = msgspec.json.decode(sys.stdin.buffer.readline(), type=Errand)
    if errand.patient:
        priority.give_way()
    else:  # someone is waiting for it
        priority.one_thread()
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    threading.Thread(target=_follow_console, daemon=True).start()
    news, told = os.fdopen(os.dup(1), "wb"), 0.0
    os.dup2(2, 1)  # so that nothing printed gets among the news

    def say(**fields: Any) -> None:
        news.write(msgspec.json.encode(fields) + b"\n")
        news.flush()

    def tell(share: float) -> None:
        nonlocal told
        if abs(share - told) >= 0.01:
            say(share=(told := min(share, 1)))

    try:
        work = getattr(import_module("rightseat.runtime.bench.work"), errand.kind)
        say(result=work(Path(errand.data), errand, tell), share=1)
    except InputError as error:
        say(error=str(error))


if __name__ == "__main__":
    main()
