"""Seeded faults across three hosts, in network namespaces: see `tests/faults.py`."""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict

from scripts.benchmarks.report import row
from tests import hosts


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", default=f"{tempfile.gettempdir()}/rightseat-faults.log")
    options = parser.parse_args(args)
    with open(options.log, "w"):  # noqa: PTH123
        done = hosts.inside(
            "tests.faults", options.faults, options.seed, options.log, stdout=subprocess.PIPE
        )
    done.check_returncode()
    *faults, outcome = map(json.loads, done.stdout.splitlines())
    kinds = defaultdict(list)
    for fault in faults:
        kinds[fault["fault"]].append(fault)
    for kind, runs in sorted(kinds.items()):
        paused, stored = (max(run[what] for run in runs) for what in ("paused", "stored"))
        target = "" if kind.startswith("head:") else "5"
        row(
            f"{len(runs)} × {kind}: longest s",
            target,
            "",
            f"{paused:.1f} (stored {stored:.1f})",
            "",
        )
    attempts = str(outcome["attempts"])
    row("recordings", attempts, "", str(outcome["recordings"]), "")
    row("with each tick once", attempts, "", str(outcome["whole"]), "")
    row("results equal to undisturbed", attempts, "", str(outcome["same"]), "")


if __name__ == "__main__":
    main()
