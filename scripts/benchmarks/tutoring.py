"""Scripted learners under the whole tutor, under parts of it, and under one that only reacts.

The same learners, with the same luck, drive the same course under each. They start in groups, one
drive apart, and the tutor starts with an empty memory. A mistake is a fault in the result, and it
is repeated if that learner has broken that rule before.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.loader import from_xml
from rightseat.bus import messages as m
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios.crossing.learners import ROUTE, Learner
from rightseat.scenarios.crossing.world import Crossing
from scripts.benchmarks.report import row
from tests.support import CROSSING

RATE = 2  # Hz
GROUPS = 4
REACTIVE = from_xml(re.sub(r"(?s)<situation .*</situation>|<tutor .*?/>", "", CROSSING.xml))


class Course(NamedTuple):
    repeats: int
    said: Counter
    precision: float  # of the warnings, against what would have happened without them
    recall: float
    results: list


def without(faculty):
    return from_xml(CROSSING.xml.replace("<tutor ", f'<tutor without="{faculty}" '))


def drive_together(loop, task, learners, heard):
    """One drive for each learner, by name, in lock-step. `heard` fills with interventions."""
    encoder, driving, results, ticks = RowEncoder(task), {}, [], 0
    for name, learner in learners.items():
        learner.start()
        world = Crossing(RATE, ROUTE)
        view = world.reset(seed=len(learner.encounters))
        driving[loop.join(task, name, "scripted")] = [learner, world, view, False]
    while driving:
        rows = bytearray()
        for seat in driving.values():
            seen, _, ended, cut, info = seat[1].step(seat[0].act(*seat[2]))
            seat[2:] = (seen, info), ended or cut
            rows += encoder.encode(seen)[0]
        time, size = (ticks * 10**9 // RATE).to_bytes(8, "little"), len(driving)
        ticks += 1
        loop.publish(
            m.Frame(list(driving), [1] * size, [ticks] * size, bytearray(time * size), rows)
        )
        while heard:
            said = heard.pop(0)
            answer = driving[said.attempt][0].hear(said)
            if said.options:
                loop.publish(m.Answered(said.attempt, ticks, said.number, answer or ""))
        for attempt in [attempt for attempt, seat in driving.items() if seat[3]]:
            del driving[attempt]
            results += loop.publish(m.Finished(attempt, "normal"))
    return results


def teach(task, folder, trainees, drives, seed=0):
    heard, results = [], []
    loop = Loop(Archive(folder), watch=lambda x: type(x) is m.Intervention and heard.append(x))
    learners = [Learner(1000 * seed + i, RATE) for i in range(trainees)]
    for day in range(drives + GROUPS - 1):
        due = {f"t{i}": one for i, one in enumerate(learners) if 0 <= day - i % GROUPS < drives}
        results += drive_together(loop, task, due, heard)
    faults = Counter((r["trainee"], e["rule"]) for r in results for e in r["events"] if e["fault"])
    met = Counter((e.warned, e.would_err) for learner in learners for e in learner.encounters)
    return Course(
        repeats=sum(count - 1 for count in faults.values()),
        said=Counter(said["kind"] for result in results for said in result["interventions"]),
        precision=met[True, True] / max(met[True, True] + met[True, False], 1),
        recall=met[True, True] / max(met[True, True] + met[False, True], 1),
        results=results,
    )


def main(args=None):
    tutors = {"reactive": REACTIVE, "whole": CROSSING}
    tutors |= {f"no-{name}": without(name) for name in ("emotion", "episodes", "causes")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, default=200)
    parser.add_argument("--drives", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tutors", nargs="+", choices=tutors, default=list(tutors))
    options = parser.parse_args(args)
    print(f"{options.trainees} scripted trainees, {options.drives} drives each")
    peer = None
    for name in options.tutors:
        with tempfile.TemporaryDirectory() as folder:
            ours = teach(tutors[name], Path(folder), options.trainees, options.drives, options.seed)
        peer = peer or ours
        for what, target, theirs, mine in (
            ("repeated mistakes", "0.5", peer.repeats, ours.repeats),
            ("interventions", "1", peer.said.total(), ours.said.total()),
        ):
            target = f"ratio {target}" * (name == "whole")
            ratio = f"{mine / max(theirs, 1):.2f}"
            row(f"{name}: {what}", target, f"{options.tutors[0]} {theirs}", str(mine), ratio)
        print(
            f"  warnings: precision {ours.precision:.2f}, recall {ours.recall:.2f}", dict(ours.said)
        )


if __name__ == "__main__":
    main()
