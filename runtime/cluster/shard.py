"""A shard: CogAgent, Tutor and Workspace for some of the attempts, as one long Dask task."""

import time
from contextlib import closing, suppress

import zmq
from distributed import get_worker

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.task.loader import from_xml
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import curve
from rightseat.bus import messages as m
from rightseat.bus.sockets import has_message
from rightseat.runtime.cluster import keeping, link
from rightseat.runtime.cluster.tasks import Brief
from rightseat.runtime.processes.circuit import Circuit
from rightseat.runtime.tutoring.live import LiveTutor

_BEAT, _GLANCE = 0.2, 0.001  # s; the second is between looks for guests' bids


def grade(brief: Brief) -> None:
    """Work for the head until Dask takes the task away."""
    worker = get_worker()
    key, tasks = worker.get_current_task(), [from_xml(xml) for xml in brief.tasks]
    endpoint, cog = brief.layout.head.url("tcp"), CogAgent()
    with closing(LiveTutor(tasks)) as tutor, link.open_end(zmq.DEALER, endpoint) as head:
        for task in tasks:
            cog.warm_up(task)
        circuit = Circuit({"cog": cog, "tutor": tutor, "workspace": Workspace()})
        curve.present(head, brief.layout.shard_key, brief.layout.head_key.public)
        head.immediate = True
        head.connect(endpoint)

        def send(letter: link.Letter) -> None:
            with suppress(zmq.Again):  # the head will start a new epoch for the next connection
                for piece in link.pieces(letter):
                    head.send(piece, zmq.NOBLOCK)

        letterbox, beaten, epoch = link.Letterbox(), 0.0, ""
        while True:
            if time.monotonic() - beaten > _BEAT:
                state = worker.state.tasks.get(key)
                if worker.status.name != "running" or not state or state.state != "executing":
                    return
                copy = keeping.holds(worker, brief.identity)
                own = m.Shard(worker.name.rpartition("#")[0], worker.address, cog.attempts, copy)
                send(("", [m.Shards([own])]))
                beaten = time.monotonic()
            patience = _GLANCE if tutor.waiting else _BEAT
            ready = has_message(head) or head.poll(round(1000 * patience))
            if ready and (letter := letterbox.put(head.recv())) and letter[1]:
                said = [answer for asked in letter[1] for answer in circuit.answers(asked)]
                send((epoch := letter[0], said))
            if late := tutor.collect():
                send((epoch, [said for each in late for said in (each, *circuit.answers(each))]))
