"""A run as the console sees it: a worker process, and the latest news of it."""

import secrets
import subprocess
import sys
import threading
from typing import Any

import msgspec

from rightseat.runtime.bench.worker import Errand


class Run:
    def __init__(self, errand: Errand) -> None:
        self.errand = errand
        self.state: dict[str, Any] = {"id": secrets.token_hex(8), "running": True, "share": 0.0}
        command = [sys.executable, "-P", "-m", "rightseat.runtime.bench.worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._stopped = False
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()

    def _follow(self) -> None:
        """The worker ends when its input closes, as it does if the console dies."""
        pipe, lines = self._process.stdin, self._process.stdout
        assert pipe and lines
        try:
            pipe.write(msgspec.json.encode(self.errand) + b"\n")
            pipe.flush()
            for line in lines:
                self.state = self.state | msgspec.json.decode(line)
        except (OSError, ValueError):
            self._process.kill()
        self._process.communicate()
        ending = "It was stopped." if self._stopped else "It failed. The server's log says why."
        unfinished = {} if "result" in self.state else {"error": ending}
        self.state = unfinished | self.state | {"running": False}
