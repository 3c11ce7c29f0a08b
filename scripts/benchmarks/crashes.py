"""`kill -9` of each process in turn, ten simulated minutes into 200 attempts at 60 Hz."""

import tempfile
import time
from pathlib import Path

from rightseat.agents.recorder import recording
from rightseat.bus import connect
from rightseat.runtime.processes.loop import Loop
from rightseat.runtime.processes.table import PROCESSES
from scripts.benchmarks.load import RATE, crossing_ticks
from scripts.benchmarks.report import row
from tests.support import CROSSING, Server, block, graded

TRAINEES, BEFORE, BETWEEN = 200, 600 * RATE, 7 * RATE


def main():
    values, sent = crossing_ticks(), 0
    with tempfile.TemporaryDirectory() as data, Server(data) as server:
        seats = [
            connect(server.endpoint, trainee=f"t{i}", task="crossing") for i in range(TRAINEES)
        ]

        def send(ticks):
            nonlocal sent
            for trainee, seat in enumerate(seats):
                with seat._connection.batch():
                    for tick in range(sent, sent + ticks):
                        seat.send(tick / RATE, values(trainee, tick))
            sent += ticks

        def sync():
            for seat in seats:
                seat.sync()

        while sent < BEFORE:
            send(10 * RATE)
            sync()
        for name in PROCESSES:
            send(BETWEEN)
            server.children()[name].kill()
            killed = time.perf_counter()
            send(RATE)
            # Hints need the Workspace and receipts need the Recorder, so wait for both.
            while any(seat._channel.spool.stored < sent for seat in seats):
                sync()
                time.sleep(0.01)
            sync()
            row(
                f"s until all are graded and stored: {name}",
                "5",
                "",
                f"{time.perf_counter() - killed:.1f}",
                "",
            )
        send(BETWEEN)
        whole = same = 0
        for trainee, seat in enumerate(seats):
            result = seat.finish()
            ticks = block(CROSSING, [(t / RATE, values(trainee, t)) for t in range(sent)])
            records = [
                r
                for r in recording.read(Path(result["recording"]))
                if isinstance(r, recording.Ticks)
            ]
            recorded = b"".join(r.times for r in records), b"".join(r.values for r in records)
            whole += recorded == (ticks.times.tobytes(), ticks.values.tobytes())
            same += graded(result) == graded(Loop().assess(CROSSING, "t", "", [ticks]))
    row("recordings with each tick once", str(TRAINEES), "", str(whole), "")
    row("results equal to undisturbed", str(TRAINEES), "", str(same), "")


if __name__ == "__main__":
    main()
