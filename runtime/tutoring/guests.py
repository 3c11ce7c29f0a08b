"""Running guest codelets, each in a process of its own, so that none can stop the cycle.

A package offers one as an entry point in the group `rightseat.codelets`. One that raises misses its
turn. One that hangs or dies also has its process ended, and sits out for a minute.
"""

import atexit
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from queue import Empty, SimpleQueue

import msgspec
import structlog

from rightseat.agents.tutor.codelets.guest import View
from rightseat.bus.messages import Bids

DEADLINE, _START, _SITS_OUT = 0.25, 10.0, 60.0  # s
_REPLY = msgspec.json.Decoder(dict[str, float] | str)  # bids, or what went wrong
_log = structlog.wrap_logger(structlog.PrintLogger(sys.stderr))


class Guests:
    def __init__(self) -> None:
        self._workers: dict[str, _Worker] = {}
        self._barred: dict[str, float] = {}  # until when
        self._starting: set[str] = set()
        atexit.register(self.close)

    def __call__(self, names: Collection[str], view: View) -> Bids:
        self.start(names)
        request = msgspec.json.encode(view) + b"\n"
        return {name: self._ask(name, request, DEADLINE) for name in names}

    def start(self, names: Collection[str]) -> None:
        """Only a codelet's first start is waited for. After that, it joins when it is ready."""
        now = time.monotonic()
        for name in names:
            if name not in self._workers and self._barred.get(name, now) <= now:
                self._workers[name] = _Worker(name)
                self._starting.add(name)
        for name in self._starting.intersection(names):
            if name not in self._barred or self._workers[name].has_replied():
                self._starting.remove(name)
                self._ask(name, b"", max(now + _START - time.monotonic(), DEADLINE))

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].end()

    def _ask(self, name: str, request: bytes, patience: float) -> dict[str, float] | None:
        if name not in self._workers or name in self._starting:
            return None
        try:
            reply = _REPLY.decode(self._workers[name].ask(request, patience))
        except (Empty, OSError, msgspec.DecodeError):
            reply, request = "it hung or died", b""
        if not isinstance(reply, str):
            return reply
        _log.warning("a codelet missed its turn", codelet=name, reason=reply)
        if not request:
            self._workers.pop(name).end()
            self._barred[name] = time.monotonic() + _SITS_OUT
        return None


class _Worker:
    def __init__(self, name: str) -> None:
        command = [sys.executable, "-P", "-m", "rightseat.runtime.tutoring.guest_process", name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, request: bytes, patience: float) -> bytes:
        assert self._process.stdin is not None
        self._process.stdin.write(request)
        self._process.stdin.flush()
        return self._replies.get(timeout=patience)

    def has_replied(self) -> bool:
        return not self._replies.empty()

    def end(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._replies.put(line)
        self._replies.put(b"")
