"""The monitor beside sentil: 20 past-time rules over 16 signals, with bounds up to 100 ticks."""

import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import polars as pl
import sentil

from rightseat.agents.sim.playback import read_ahead
from rightseat.agents.sim.table.reader import Table
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.logic.graph import TRUE
from rightseat.agents.task.logic.monitor import BATCH, Monitor
from rightseat.runtime.processes.loop import Loop
from scripts.benchmarks.report import best, row

NAMES = [f"s{i}" for i in range(16)]
TICKS, ONLINE, RATE = 200_000, 20_000, 64  # a rate whose periods are exact as floats


def formulas(rng, stretch=1):
    """Text that both monitors read."""
    made = []
    for i in range(20):
        p, q = (f"({name} > {rng.uniform(-1, 1):.2f})" for name in rng.choice(NAMES, 2, False))
        high = rng.integers(10, 101) * stretch / RATE
        span = f"[{rng.integers(1, 10) * stretch / RATE * (i % 2)}, {high}]"
        made.append(
            [
                f"{p} since{span} {q}",
                f"(once{span} {p}) and {q}",
                f"(historically{span} {p}) or {q}",
                f"once{span} ({p} and (not {q}))",
                f"historically{span} ({p} or (once[0, {high / 2}] {q}))",
            ][i % 5]
        )
    return made


def task_of(texts):
    xml = '<time from="Time"/>' + "".join(f'<variable name="{name}"/>' for name in NAMES)
    xml += "".join(f'<construct name="C{i}" values="bad good"/>' for i in range(4))
    for i, text in enumerate(texts):
        xml += f'<rule id="r{i}" severity="minor">({escape(text)}) -> C{i % 4} = bad</rule>'
    return from_xml(f'<task id="bench">{xml}</task>')


def signals(rng, smoothing):
    noise = rng.normal(size=(TICKS + smoothing, len(NAMES))).cumsum(0)
    return ((noise[smoothing:] - noise[:-smoothing]) / smoothing**0.5).round(4) + 0.00005


def whole_trace(task, times, values):
    monitor = Monitor(task.graph)
    rows = [monitor.row[rule.situation] for rule in task.rules]

    def run():
        monitor.arena.clear(0)
        out = np.empty((len(rows), len(times)), bool)
        for first in range(0, len(times), BATCH):
            batch, n = slice(first, first + BATCH), min(BATCH, len(times) - first)
            monitor.step(np.array([[0, 0, n]]), times[batch], values[batch])
            out[:, batch] = monitor.truths[rows, :n] == TRUE
        return out

    return run


def compare(label, texts, values):
    task, seconds = task_of(texts), np.arange(TICKS) / RATE
    times = (seconds * 1e9).astype(np.int64)
    dicts = [dict(zip(NAMES, tick, strict=True)) for tick in values[:ONLINE].tolist()]
    stamps, pairs = seconds.tolist(), [(times[i : i + 1], values[i : i + 1]) for i in range(ONLINE)]
    monitor, one = Monitor(task.graph), np.array([[0, 0, 1]])
    rows, now = np.array([monitor.row[rule.situation] for rule in task.rules]), monitor.truths[:, 0]

    def peer_online():
        peer = sentil.MultiMonitor()
        for i, text in enumerate(texts):
            peer.add(f"r{i}", text)
        for stamp, tick in zip(stamps, dicts, strict=False):
            results = [result.satisfied for result in peer.update(stamp, tick).values()]
        return results

    def online():
        monitor.arena.clear(0)
        for time, tick in pairs:
            monitor.step(one, time, tick)
            results = now[rows].tolist()
        return results

    trace = sentil.Trace(seconds, dict(zip(NAMES, values.T.copy(), strict=True)))
    parsed = [sentil.parse(text) for text in texts]

    def peer_offline():
        return [formula.robustness_signal(trace) > 0 for formula in parsed]

    offline = whole_trace(task, times, values)
    agreement = (offline() == peer_offline()).mean()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        table = pl.DataFrame(values, NAMES).select(pl.Series("Time", seconds), pl.all())
        table.write_csv(path, float_precision=6)

        def assess():
            return Loop().assess(task, "t", "log", read_ahead(Table(path, task).blocks()))

        events = len(assess()["events"])
        taken = best(peer_online, online, peer_offline, offline, assess, repeats=5)
    peer, ours = (1e6 * t / ONLINE for t in taken[:2])
    batch, whole, everything = (1e6 * t / TICKS for t in taken[2:])
    print(f"{label}: µs a tick; {agreement:.2%} of results agree; {events:,} events")
    row("tick by tick", "2x", f"sentil {peer:.2f}", f"{ours:.2f}", f"{peer / ours:.1f}x")
    peer = min(peer, batch)
    row(
        "whole trace",
        "20x",
        f"sentil's faster way {peer:.2f}",
        f"{whole:.3f}",
        f"{peer / whole:.1f}x",
    )
    row(
        "all of assess",
        "2x",
        f"sentil's monitor {peer:.2f}",
        f"{everything:.2f}",
        f"{peer / everything:.1f}x",
    )


def main():
    rng = np.random.default_rng(0)
    texts = formulas(rng)
    compare("Smooth signals", texts, signals(rng, 60))
    compare("White noise", texts, noise := signals(rng, 1))
    times = np.arange(TICKS) * (10**9 // RATE)
    tasks = [task_of(formulas(np.random.default_rng(1), stretch)) for stretch in (1, 1000)]
    short, long = best(*(whole_trace(task, times, noise) for task in tasks))
    row(
        "bounds 1,000 times as long",
        "no growth",
        f"short {short / TICKS * 1e6:.3f}",
        f"{long / TICKS * 1e6:.3f}",
        f"{long / short:.2f}",
    )


if __name__ == "__main__":
    main()
