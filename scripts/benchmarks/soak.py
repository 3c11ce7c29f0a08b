"""Memory and descriptors of a keyed cluster with its console, while trainees join and leave."""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np

from rightseat.bus import Connection
from scripts.benchmarks.load import RATE, Shape, crossing_ticks, school
from scripts.benchmarks.report import row

SEATS, STEP = 50, 6  # and the ticks that each sends at once


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes, values, chance = parser.parse_args(args).minutes, crossing_ticks(), random.Random(0)
    samples, numbers, ended = [], count(), []
    with (
        school(Shape(SEATS, SEATS, 0, True, 2), console=()) as server,
        ThreadPoolExecutor() as pool,
    ):

        def arrive():
            """Each attempt has a new connection and a new name, and lasts 5 to 40 s."""
            line, number = Connection(server.endpoint, key=server.key(0)), next(numbers)
            attempt = line.join(trainee=f"t{number}", task="crossing")
            return line, attempt, number, iter(range(0, chance.randint(5, 40) * RATE, STEP))

        def leave(line, attempt):
            with line:  # one in ten just goes, and is abandoned
                return chance.random() < 0.1 or attempt.finish()["ending"] == "normal"

        seats, began = [arrive() for _ in range(SEATS)], time.monotonic()
        for turn in range(round(minutes * 60 * RATE / STEP)):
            for place, (line, attempt, number, ticks) in enumerate(seats):
                if (first := next(ticks, None)) is None:
                    ended.append(pool.submit(leave, line, attempt))
                    seats[place] = arrive()
                    continue
                with line.batch():
                    for tick in range(first, first + STEP):
                        attempt.send(tick / RATE, values(number, tick))
            if turn % 50 == 49:
                found = server.processes().items()
                samples.append({n: (p.memory_info().rss / 1e6, p.num_fds()) for n, p in found})
            time.sleep(max(began + (turn + 1) * STEP / RATE - time.monotonic(), 0))
        assert all(done.result() for done in ended) and not server.logged("restarting")
    print(f"{len(ended):,} attempts. Medians for each sixth of the run:")
    table = {name: np.array([sample[name] for sample in samples]) for name in samples[0]}
    table["all"] = sum(table.values())
    for name, series in table.items():
        sixths = np.array([np.median(part, axis=0) for part in np.array_split(series, 6)]).T
        print(f"{name:12} MB", *sixths[0].round(), " descriptors", *sixths[1].round())
    for what, (_, second, *_, last) in zip(("MB", "descriptors"), sixths, strict=True):
        row(
            f"{what}, last sixth",
            "flat",
            f"second sixth {second:.0f}",
            f"{last:.0f}",
            f"{last / second:.2f}",
        )


if __name__ == "__main__":
    main()
