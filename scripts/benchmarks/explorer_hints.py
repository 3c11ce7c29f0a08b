"""Scripted trainees at the pursuit, with the explorer's hints and without."""

from pathlib import Path

import numpy as np

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.loader import load
from rightseat.bus import messages as m
from rightseat.runtime.exploring.process import explorer_for
from rightseat.runtime.exploring.worlds import build
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios import find_task
from rightseat.scenarios.pursuit.trainees import ScriptedHunter

PURSUIT = load(find_task("pursuit"))
TICK = 20  # s, which makes a run 5 m/s
FIRST_WORLD = 10**6  # a seed far from those that the explorer learns from or surveys


def hunt(task, seed, send):
    """One scripted trainee. `send` takes a time and values, and returns what the tutor says."""
    world, trainee = build(task.coaching.guide.world), ScriptedHunter(seed)
    names = [variable.name for variable in task.inputs]
    readings, tick, over = world.reset(FIRST_WORLD + seed), 0, False
    while True:
        for advice in send(tick * TICK, dict(zip(names, readings.tolist(), strict=True))):
            trainee.hear(advice)
        if over:
            return
        readings, _, _, over = world.step(trainee.act(readings))
        tick += 1


def attempts(task, data: Path | None, trainees: int):
    """Each trainee's result. With a data folder, the explorer charts the task first."""
    said, encoder, results = [], RowEncoder(task), []
    loop = Loop(
        data and Archive(data), watch=lambda x: isinstance(x, m.Intervention) and said.append(x)
    )
    for charted in explorer_for([task], data).work() if data else ():
        loop.publish(charted)

    def send(seconds, values):
        said.clear()
        times = bytearray(np.array([seconds * 10**9], np.int64))
        row = bytearray(encoder.encode(values)[0])
        loop.publish(m.Frame([attempt], [1], [seconds // TICK + 1], times, row))
        return said

    for seed in range(trainees):
        attempt = loop.join(task, f"t{seed}", "scripted")
        hunt(task, seed, send)
        results += loop.publish(m.Finished(attempt, "normal"))
    return results
