"""The supervisor: starts the processes, restarts any that dies or hangs, and stops them cleanly."""

import asyncio
import ipaddress
import math
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any

import filelock
import msgspec
import structlog
from msgspec.structs import replace

from rightseat.agents.errors import InputError
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.task.model import Task
from rightseat.bus import hub
from rightseat.bus import messages as m
from rightseat.bus.port import Port
from rightseat.runtime.processes.shell import BEAT, readable
from rightseat.runtime.processes.table import AGENTS, CONSOLE, EXPLORER, PROCESSES, Settings, Site

_HUNG = 15.0  # s without a heartbeat
_STOP_PATIENCE = 15.0  # s without another attempt recorded
_CRASHES, _CRASH_SPAN = 5, 60.0  # more crashes in so many seconds will not be cured by restarting
_CONSOLE_REST = 5.0  # s before a console that has failed is tried again
_log = structlog.get_logger()


class Supervisor:
    """`run` serves until interrupted, or until `job` ends. `watch` hears `topics` meanwhile."""

    def __init__(
        self,
        tasks: Sequence[Task],
        listen: str,
        data: Path,
        *,
        quiet: bool = False,
        paths: Mapping[str, Path] = {},
        console: Site | None = None,
    ) -> None:
        """`paths` are the tasks' files by id, for the console."""
        self._paths = {task: str(path.resolve()) for task, path in paths.items()}
        self._console, self._console_due = console, math.inf
        self._xml, self._listen = [task.xml for task in tasks], _loopback(listen)
        self._data, self._quiet = data.resolve(), quiet
        self._names = PROCESSES + (EXPLORER,) * any(task.coaching.guide for task in tasks)
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._heard: dict[str, float] = {}
        self._crashes: list[float] = []
        self._status = "starting"
        self._progress = 0.0
        self.interrupts = 0

    def run(
        self,
        watch: Callable[[m.Message], None],
        topics: Sequence[str] = (),
        job: Callable[[], Coroutine[Any, Any, None]] | None = None,
    ) -> None:
        with ExitStack() as stack:
            stack.enter_context(self._lock())
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="rightseat-"))
            address = hub.private_address(Path(folder))
            self._settings = Settings(
                self._xml,
                self._listen,
                str(self._data),
                address,
                self._quiet,
                own_seats=self._listen,
                paths=self._paths,
                console=self._console,
            )
            self._port = Port(
                "supervisor", address, ("heartbeats", "results", *topics), member=False
            )
            self._watch = watch
            stack.callback(self._port.close)
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, self._interrupt))
            stack.callback(self._end_children)
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(self._supervise(job))

    async def _supervise(self, job: Callable[[], Coroutine[Any, Any, None]] | None) -> None:
        Archive(self._data).close()  # so that its users do not race to create the index
        for name in self._names:
            self._start(name)
        while self._status != "running":
            if self.interrupts:
                return
            await self._turn()
        _log.info(
            "listening", endpoint=self._listen, data=str(self._data), bus=self._settings.bus[1]
        )
        self._console_due = 0.0  # only now, so that its imports do not hold the agents up
        work = asyncio.create_task(job()) if job else None
        while not self.interrupts and not (work and work.done()):
            await self._turn()
        self._progress = time.monotonic()
        while self._status != "stopped" or (work and not work.done()):
            if self.interrupts > 1 or time.monotonic() - self._progress > _STOP_PATIENCE:
                _log.warning("stopped early; the journal keeps the attempts under way")
                return
            self._port.publish([m.Stop()])
            await self._turn()
        if work:
            work.result()

    async def _turn(self) -> None:
        await readable([self._port.socket], BEAT)
        for sender, _, message in self._port.drain():
            if isinstance(message, m.Heartbeat):
                self._heard[sender] = self._heard["hub"] = time.monotonic()
                self._status = message.status if sender == "sim" else self._status
            else:
                self._progress = time.monotonic()
                self._watch(message)
        self._end_hung()
        for name, child in list(self._children.items()):
            if child.poll() is not None:
                self._restart(name, child)
        if self._console and time.monotonic() >= self._console_due:
            self._console_due = math.inf
            self._start(CONSOLE)
            self._settings = replace(self._settings, console=replace(self._console, browse=False))
        await asyncio.sleep(0.02)

    def _end_hung(self) -> None:
        newest = self._heard.get("hub", 0.0)
        hung = [name for name in AGENTS if newest - self._heard.get(name, newest) > _HUNG]
        if newest and time.monotonic() - newest > _HUNG:  # nobody is heard through a hung hub
            hung, self._heard = ["hub"], {}
        for name in hung:
            _log.warning("hung", name=name)
            self._children[name].kill()

    def _start(self, name: str) -> None:
        self._heard.pop(name, None)
        # In its own session, a child does not get the terminal's Ctrl-C.
        self._children[name] = child = subprocess.Popen(
            [sys.executable, "-P", "-m", "rightseat.runtime.processes.child", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert child.stdin is not None
        with suppress(BrokenPipeError):
            child.stdin.write(msgspec.json.encode(self._settings) + b"\n")
            child.stdin.flush()
        _log.info("started", name=name, pid=child.pid)

    def _restart(self, name: str, child: "subprocess.Popen[bytes]") -> None:
        said = self._children.pop(name).communicate()[0].decode().strip()
        if name == CONSOLE:  # however often it fails, grading goes on
            _log.warning("restarting", name=name, code=child.returncode, said=said)
            self._console_due = time.monotonic() + _CONSOLE_REST * (child.returncode > 0)
            return
        if child.returncode == 2:
            raise InputError(said)
        if child.returncode != -9:  # a kill comes from outside, and says nothing of the process
            now = time.monotonic()
            self._crashes = [*(at for at in self._crashes if now - at < _CRASH_SPAN), now]
        if len(self._crashes) > _CRASHES:
            raise ChildProcessError(
                f"{name} keeps failing. The journal keeps the attempts under way."
            )
        _log.warning("restarting", name=name, code=child.returncode)
        self._start(name)

    def _end_children(self) -> None:
        for child in self._children.values():
            child.kill()
        for child in self._children.values():
            child.communicate()

    def _interrupt(self, *_: object) -> None:
        self.interrupts += 1

    def _lock(self) -> AbstractContextManager[object]:
        try:
            self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
            return filelock.FileLock(self._data / "lock").acquire(blocking=False)
        except filelock.Timeout:
            message = "another Rightseat is serving from here. Stop it, or choose another --data."
            raise InputError(f"{self._data}: {message}") from None
        except OSError as error:
            raise InputError(f"{self._data}: {error.strerror}. Choose another --data.") from None


def _loopback(endpoint: str) -> str:
    """The bus has neither keys nor encryption, so it stays on this machine."""
    if endpoint.startswith("ipc://"):
        return endpoint
    endpoint = endpoint.replace("//localhost:", "//127.0.0.1:")
    match = re.fullmatch(r"tcp://\[?(.+?)]?:(\d{1,5})", endpoint)
    if not match or not 0 < int(match[2]) < 65536:
        raise InputError(f"--listen {endpoint}: write an address like tcp://127.0.0.1:7400.")
    with suppress(ValueError):
        if ipaddress.ip_address(match[1]).is_loopback:
            return endpoint
    raise InputError(
        f"--listen {endpoint}: only loopback is allowed, because ticks are not encrypted. "
        "Listen on 127.0.0.1, and reach it from other machines through an SSH tunnel."
    )
