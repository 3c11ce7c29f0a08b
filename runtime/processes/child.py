"""One process of the table, as the supervisor starts it: `python -m … NAME`, settings on stdin."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time
from pathlib import Path

import msgspec

from rightseat.agents.errors import InputError
from rightseat.bus import hub
from rightseat.bus.messages import Enrolment
from rightseat.bus.port import Port
from rightseat.runtime import logs
from rightseat.runtime.processes.shell import Shell
from rightseat.runtime.processes.table import AGENTS, CONSOLE, EXPLORER, Settings


def _shell(name: str, settings: Settings) -> Shell:
    """Each process imports only its own agent, and is ready for its tasks before it joins."""

    def port() -> Port:
        return Port(name, settings.bus, AGENTS[name].topics)

    if name == "workspace":
        from rightseat.agents.workspace.agent import Workspace

        return Shell(Workspace(), port())

    from rightseat.agents.task.loader import from_xml
    from rightseat.agents.task.model import Task

    tasks = [from_xml(xml) for xml in settings.tasks]
    if name == "sim":
        from rightseat.agents.recorder.archive import Archive
        from rightseat.agents.sim.agent import SimAgent
        from rightseat.runtime.console.modes import Modes
        from rightseat.runtime.enrolment import Registrar
        from rightseat.runtime.processes.sim_shell import SimShell
        from rightseat.runtime.syllabus import Syllabus
        from rightseat.runtime.tutoring.memory import Memory

        registrar, memory = Registrar(Path(settings.data)), Memory(Archive(Path(settings.data)))
        modes = Modes(Path(settings.data))

        def enrol(task: Task, trainee: str) -> Enrolment:
            enrolment = memory.pin(task, trainee, registrar.enrol(task, trainee))
            return msgspec.structs.replace(enrolment, exam=modes.exam(trainee))

        sim = SimAgent(Syllabus(Path(settings.data), tasks), enrol, time.time() - time.monotonic())
        guided = any(task.coaching.guide for task in tasks)
        return SimShell(sim, port(), settings.listen, memory.guide if guided else None)
    if name == "cog":
        from rightseat.agents.cog.agent import CogAgent
        from rightseat.agents.kernel import prepare_numba

        prepare_numba()
        cog = CogAgent()
        for task in tasks:
            cog.warm_up(task)
        return Shell(cog, port())
    if name == "tutor":
        from rightseat.agents.tutor.agent import Tutor
        from rightseat.runtime.tutoring.guests import Guests

        guests = Guests()
        guests.start({name for task in tasks for name in task.coaching.codelets})
        return Shell(Tutor(guests), port())

    from rightseat.agents.recorder.agent import Recorder
    from rightseat.agents.recorder.archive import Archive
    from rightseat.agents.recorder.journal import Journal
    from rightseat.runtime.processes.recorder_shell import RecorderShell

    data = Path(settings.data)
    return RecorderShell(Recorder(Journal(data / "journal.sqlite"), Archive(data)), port())


def _consolidate(settings: Settings) -> None:
    from rightseat.agents.recorder.archive import Archive
    from rightseat.agents.task.loader import from_xml
    from rightseat.runtime.tutoring.memory import Memory

    Memory(Archive(Path(settings.data))).serve([from_xml(xml) for xml in settings.tasks])


def _explore(settings: Settings) -> None:
    from rightseat.agents.task.loader import from_xml
    from rightseat.runtime.exploring.process import serve

    port = Port(EXPLORER, settings.bus, ["charts"], member=False)
    serve([from_xml(xml) for xml in settings.tasks], Path(settings.data), port)


def _console(settings: Settings) -> None:
    from rightseat.runtime.console.process import serve

    serve(settings)


def _follow_supervisor() -> None:
    """The pipe closes when the supervisor ends, however it ends. The journal holds the rest."""
    while os.read(0, 1):
        pass
    os._exit(0)


def main(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    if not (line := sys.stdin.buffer.readline()):
        return
    settings = msgspec.json.decode(line, type=Settings)
    threading.Thread(target=_follow_supervisor, daemon=True).start()
    logs.configure(name, quiet=settings.quiet)
    if name == "hub":
        hub.serve(settings.bus)
        return
    if slow := {"memory": _consolidate, EXPLORER: _explore, CONSOLE: _console}.get(name):
        gc.enable()
        slow(settings)
    shell = _shell(name, settings)
    gc.freeze()  # so that no collection walks the libraries in the middle of a frame
    gc.enable()
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(shell.run(AGENTS[name].pause))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except InputError as error:
        print(error, flush=True)  # for the supervisor to report
        os._exit(2)
