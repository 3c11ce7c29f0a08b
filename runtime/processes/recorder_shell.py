"""The Recorder's shell, which syncs the journal on every beat and leads each new epoch."""

import secrets

import structlog

from rightseat.agents.recorder.agent import Recorder
from rightseat.bus import messages as m
from rightseat.bus.port import Heard, Port
from rightseat.runtime.processes.shell import Shell
from rightseat.runtime.processes.table import AGENTS

_log = structlog.get_logger()


class RecorderShell(Shell):
    def __init__(self, agent: Recorder, port: Port) -> None:
        super().__init__(agent, port)
        self._recorder = agent
        self._absent: set[str] = set()  # from the roll being called

    def hear(self, heard: Heard) -> None:
        if not isinstance(heard.message, m.Heartbeat):
            super().hear(heard)
        elif heard.epoch != self.port.epoch:
            if not self._absent:
                self.port.enter("")
        elif self.port.epoch and heard.sender in self._absent:
            self._absent.remove(heard.sender)
            if not self._absent:
                recovery = self._recorder.recover()
                self.port.publish(recovery)
                _log.debug("restored", epoch=self.port.epoch, messages=len(recovery))

    def beat(self) -> None:
        if not self.port.epoch:
            self.port.enter(secrets.token_hex(4))
            self._absent = set(AGENTS) - {self.port.name}
        self.port.publish([m.Roll() if self._absent else self._recorder.sync()])
        super().beat()
