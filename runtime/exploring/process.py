"""The explorer's process. It is not on the roll, and yields the processor to every other."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import psutil
import structlog

from rightseat.agents.errors import InputError
from rightseat.agents.explorer.agent import ExplorerAgent
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m
from rightseat.bus.port import Port
from rightseat.runtime.exploring.laboratory import Laboratory
from rightseat.runtime.syllabus import Syllabus

_REST = 0.5  # s between two looks at the bus and the data folder


def explorer_for(tasks: Sequence[Task], data: Path) -> ExplorerAgent:
    return ExplorerAgent(
        [(task, Laboratory(task, guide, data)) for task in tasks if (guide := task.coaching.guide)]
    )


def serve(tasks: Sequence[Task], data: Path, port: Port) -> NoReturn:
    syllabus, log = Syllabus(data, tasks), structlog.get_logger()
    agent = explorer_for(tasks, data)
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    while True:
        if tasks != (tasks := [*syllabus.values()]):  # a revision needs a chart of its own
            try:
                agent = explorer_for(tasks, data)
            except InputError as error:  # it costs the hints, and must not stop the server
                log.warning("could not chart a revision", reason=str(error))
        port.publish(agent.work())
        time.sleep(_REST)
        for _, _, message in port.drain():
            port.publish(agent.handle(message))
            if isinstance(message, m.ChartKept):
                log.info("charted", machine=message.charted.version)
