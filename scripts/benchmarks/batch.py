"""Batch work: whole commands on one core and on two, and the same results on a cluster."""

from rightseat.agents.recorder.archive import Archive
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios.crossing.trainees import HABITS
from tests.support import CROSSING, block, drive

RATE = 60


def record(folder, count):
    """Scripted drives of the whole route, which take about three minutes each."""
    drives = [block(CROSSING, drive(habits, RATE)) for habits in HABITS.values()]
    loop = Loop(Archive(folder))
    for number in range(count):
        loop.assess(CROSSING, f"t{number:04}", "live", [drives[number % len(drives)]])
