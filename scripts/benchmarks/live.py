"""Tick-to-verdict latency through the real processes, beside an empty relay of the same shape."""

import argparse

import numpy as np

from scripts.benchmarks.load import RATE, Shape, through_relay, through_rightseat
from scripts.benchmarks.report import row

TARGETS = {(200, 200): 10, (1000, 20): 16, (500, 500): 16}  # ms at p99, by trainees and connections


def measure(shape, relay):
    run = through_rightseat(shape)
    kind = "with keys" * shape.keys + f" on {shape.nodes} nodes" * bool(shape.nodes)
    print(f"{shape.trainees} trainees at {RATE} Hz on {shape.connections} connections {kind}")
    target = TARGETS.get(shape[:2], "")
    for share in (50, 99, 99.9):
        a, b = np.percentile(run.latencies, share), np.percentile(relay, share)
        wanted = f"{target}" * (share == 99)
        row(
            f"ms to a verdict, p{share}", wanted, f"empty relay {b:.2f}", f"{a:.2f}", f"{a / b:.2f}"
        )
    added, whole = (max(run.memory) - run.idle) / shape.trainees, max(run.memory)
    row("MB that each trainee adds", "1", "", f"{added:.2f}", "")
    row("MB in all", "", "", f"{whole:.0f}", "")
    generator = run.cores.pop("generator")
    row("cores", "", f"the generator {generator:.2f}", f"{sum(run.cores.values()):.2f}", "")
    print("cores:", ", ".join(f"{name} {share:.2f}" for name, share in run.cores.items()))


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, help="default: the three shapes with a target")
    parser.add_argument("--connections", type=int)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--keys", choices=["no", "yes", "both"], default="both")
    parser.add_argument("--nodes", type=int, default=0)
    options = parser.parse_args(args)
    own = [(options.trainees, options.connections or options.trainees)]
    for trainees, connections in own if options.trainees else TARGETS:
        shape = Shape(trainees, connections, options.seconds, nodes=options.nodes)
        relay = through_relay(shape._replace(seconds=min(options.seconds, 10)))
        for keys in {"no": [False], "yes": [True], "both": [False, True]}[options.keys]:
            measure(shape._replace(keys=keys), relay)


if __name__ == "__main__":
    main()
