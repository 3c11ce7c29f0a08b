"""One run: its errand is the first line of input, and each line of output is news of it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import psutil

from rightseat.agents.errors import InputError
from rightseat.runtime import parent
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


def main() -> None:
    errand = msgspec.json.decode(parent.follow().get(), type=Errand)
    if errand.patient:
        priority.give_way()
    else:  # someone is waiting for it
        priority.one_thread()
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    news, told = parent.answers(), 0.0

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
