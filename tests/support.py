"""Ways to drive the product, shared by the tests and the benchmarks."""

import csv
import io
import json
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.cog.trace import Trace
from rightseat.agents.sim.playback import Block
from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.loader import from_xml, load
from rightseat.bus import messages as m
from rightseat.bus.hub import free_endpoint
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios import find_task
from rightseat.scenarios.crossing.trainees import ScriptedTrainee
from rightseat.scenarios.crossing.world import Crossing, Route

RIGHTSEAT = str(Path(sys.executable).with_name("rightseat"))
CROSSING = load(find_task("crossing"))
DATA = Path(__file__).parents[2] / "shared" / "data"
AT_THE_END = ExitStack()  # for what tests share
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the real data")


def rightseat(*args, **options):
    return subprocess.run([RIGHTSEAT, *map(str, args)], capture_output=True, text=True, **options)


def json_lines(*args):
    done = rightseat(*args, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(*args):
    """The one message with which a command turns down bad input."""
    done = rightseat(*args)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def make_task(body, attributes=""):
    return from_xml(f'<task id="t" {attributes}>{body}</task>')


def block(task, ticks):
    """Ticks are (seconds, values) pairs."""
    encoder = RowEncoder(task)
    rows = bytearray().join(encoder.encode(values)[0] for _, values in ticks)
    times = np.array([round((seconds - ticks[0][0]) * 1e9) for seconds, _ in ticks], np.int64)
    return Block(times, np.frombuffer(rows).reshape(len(ticks), len(task.inputs)))


def assess(
    task, ticks, *, size=10**9, ending="normal", archive=None, enrolment=m.Enrolment(), **cog
):
    """One attempt in the single loop, in frames of `size` ticks: its result and its trace."""
    file, (times, values) = io.BytesIO(), block(task, ticks)
    blocks = [Block(times[i : i + size], values[i : i + size]) for i in range(0, len(times), size)]
    loop = Loop(archive, CogAgent(Trace(file), **cog))
    result = loop.assess(task, "t", "test", blocks, enrolment, lambda: (ending, {}))
    return result, list(csv.DictReader(io.StringIO(file.getvalue().decode())))


def series(period=1.0, **signals):
    """Ticks from a string or list for each variable. In a string, '?' is missing."""
    columns = {
        name: [None if c == "?" else int(c) for c in values] if isinstance(values, str) else values
        for name, values in signals.items()
    }
    rows = enumerate(zip(*columns.values(), strict=True))
    return [(i * period, dict(zip(columns, row, strict=True))) for i, row in rows]


def drive(habits, rate, seed=0, route=Route(), coached=False):  # noqa: B008
    """A scripted trainee's ticks. When `coached`, it hears the tutor after each one."""
    world, trainee = Crossing(rate, route), ScriptedTrainee(habits, rate)
    (seen, info), ticks, over = world.reset(seed=seed), [], False

    def hear(message):
        if isinstance(message, m.Intervention):
            trainee.hear(message)

    if coached:
        loop = Loop(watch=hear)
        loop.publish(m.Joined(0, "0", "t", CROSSING.xml, 0, "test"))
    while not over:
        seen, _, ended, cut, info = world.step(trainee.act(seen, info))
        ticks.append((info["time"], seen))
        over = ended or cut
        if coached:
            times, values = block(CROSSING, [ticks[0], ticks[-1]])
            loop.publish(m.Frame([0], [1], [len(ticks)], *map(bytearray, (times[1:], values[1]))))
    return ticks


def write_table(path, ticks):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Time", *ticks[0][1]])
        writer.writerows([seconds, *values.values()] for seconds, values in ticks)
    return path


def graded(result):
    """A result without what says whose it is and where it is kept."""
    return {key: value for key, value in result.items() if key not in ("trainee", "recording")}


class Server:
    """`rightseat serve`, as real processes."""

    def __init__(self, data, *tasks, endpoint=None, console=("--no-console",), more=()):
        """`console` is the options for it, and `more` any others."""
        self.endpoint, self.log, self.results = endpoint or free_endpoint(), [], []
        options = [part for task in tasks or ["crossing"] for part in ("--task", str(task))]
        command = [RIGHTSEAT, "serve", *options, "--listen", self.endpoint, "--data", str(data)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*command, *console, *more, "--json"], **pipes)
        self._readers = [
            threading.Thread(target=self._collect, args=args, daemon=True)
            for args in (
                (self.process.stderr, self.log, str),
                (self.process.stdout, self.results, json.loads),
            )
        ]
        for reader in self._readers:
            reader.start()
        self.bus = until(lambda: self.logged(r"listening.* bus=(\S+)"), 120)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def logged(self, pattern):
        found = re.findall(pattern, "".join(self.log))
        assert found or self.process.poll() is None, "".join(self.log)
        return found

    def children(self):
        found = psutil.Process(self.process.pid).children()
        return {child.cmdline()[-1]: child for child in found if child.status() != "zombie"}

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        code = self.process.wait(120)
        for reader in self._readers:
            reader.join()
        return code

    @staticmethod
    def _collect(pipe, lines, parse):
        for line in pipe:
            lines.append(parse(line))
