"""Tick-to-verdict latency through the real processes, beside an empty relay of the same shape.

Each trainee sends single ticks of the crossing on its own connection, out of phase with the rest.
A tick's time runs from when it was due to be sent until its verdict reaches a bus subscriber.
The whole tutor is on, and remembers two earlier drives by each trainee.
"""

import argparse
import gc
import multiprocessing
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import zmq

from rightseat.agents.recorder.archive import Archive
from rightseat.bus import connect, hub
from rightseat.bus import messages as m
from rightseat.bus.port import Port
from rightseat.bus.sockets import Address, has_message, open_socket
from rightseat.runtime.tutoring.memory import Memory
from rightseat.scenarios.crossing.trainees import HABITS
from scripts.benchmarks import relay
from scripts.benchmarks.report import row
from scripts.benchmarks.tutoring import teach
from tests.support import CROSSING, Server, drive

RATE = 60
TICK_BYTES = 168  # about what the client sends for the crossing


def crossing_ticks():
    """`values(trainee, tick)`: the scripted drives, repeated, each trainee at its own place."""
    drives = [[seen for _, seen in drive(habits, RATE)] for habits in HABITS.values()]

    def values(trainee, tick):
        ticks = drives[trainee % len(drives)]
        return ticks[(tick + 397 * trainee) % len(ticks)]

    return values


def generate(trainees, seconds, send, socket, receive, each_second=lambda: None):
    """Latencies in ms. `receive` gives the new verdicts, as tick × trainees + trainee."""
    total, step = trainees * RATE * seconds, 1 / (RATE * trainees)
    latencies, sent, heard = np.full(total, np.inf, np.float32), 0, 0
    gc.freeze()
    began, second = time.perf_counter(), 0
    while heard < total and (now := time.perf_counter() - began) < seconds + 20:
        for sent in range(sent, due := min(int(now / step) + 1, total)):  # noqa: B020
            send(sent % trainees, sent // trainees)
        sent = due
        if int(now) > second:
            second += 1
            each_second()
        if not has_message(socket):
            time.sleep(0.0003)
        for numbers in receive():
            latencies[numbers] = 1e3 * (time.perf_counter() - began - numbers * step)
            heard += len(numbers)
    return latencies


@contextmanager
def remembering(trainees):
    """A data folder in which the tutor has lessons, and a history for every trainee."""
    with tempfile.TemporaryDirectory() as data:
        teach(CROSSING, Path(data), trainees, drives=2)
        Memory(Archive(Path(data))).consolidate(CROSSING, growth=0)
        yield data


def through_rightseat(trainees, seconds):
    values, memory = crossing_ticks(), []
    with remembering(trainees) as data, Server(data) as server:
        address = Address(server.bus.removesuffix("out") + "in", server.bus)
        port = Port("benchmark", address, ["assessments"], member=False)
        seats = [
            connect(server.endpoint, trainee=f"t{i}", task="crossing") for i in range(trainees)
        ]
        processes = {"supervisor": psutil.Process(server.process.pid), **server.children()}
        everyone = processes | {"generator": psutil.Process()}
        cpu = {name: sum(process.cpu_times()[:2]) for name, process in everyone.items()}

        def receive():
            for _, _, frame in port.drain():
                if isinstance(frame, m.Assessed):
                    runs = zip(frame.attempts, frame.counts, frame.ends, strict=True)
                    yield np.array(
                        [t * trainees + a for a, n, end in runs for t in range(end - n, end)]
                    )

        latencies = generate(
            trainees,
            seconds,
            lambda trainee, tick: seats[trainee].send(tick / RATE, values(trainee, tick)),
            port.socket,
            receive,
            lambda: memory.append(sum(p.memory_info().rss for p in processes.values()) / 1e6),
        )
        used = {n: (sum(p.cpu_times()[:2]) - cpu[n]) / seconds for n, p in everyone.items()}
        results = [seat.finish() for seat in seats]
    assert all(result["ticks"] == seconds * RATE for result in results)
    faults = sum(sum(result["faults"].values()) for result in results)
    print(f"{faults:,} faults, {sum(len(r['interventions']) for r in results):,} interventions")
    print("cores:", ", ".join(f"{name} {share:.2f}" for name, share in used.items()))
    print("MB, by tenths of the run:", *(f"{max(part):.0f}" for part in np.array_split(memory, 10)))
    return latencies


def through_relay(trainees, seconds):
    with tempfile.TemporaryDirectory() as folder:
        address, endpoint = hub.private_address(Path(folder)), hub.free_endpoint()
        jobs = [(hub.serve, [address]), (relay.gate, [address, endpoint]), (relay.stage, [address])]
        spawn = multiprocessing.get_context("spawn")
        processes = [spawn.Process(target=job, args=args, daemon=True) for job, args in jobs]
        for process in processes:
            process.start()
        listener, seats = (
            relay.subscriber(address, b"a"),
            [open_socket(zmq.DEALER) for _ in range(trainees)],
        )
        for seat in seats:
            seat.connect(endpoint)
        while not listener.poll(200):
            seats[-1].send(b"hello")
        while listener.poll(500):
            listener.recv()

        def send(trainee, tick):
            seats[trainee].send((tick * trainees + trainee).to_bytes(TICK_BYTES, "little"))

        def receive():
            while has_message(listener):
                yield np.frombuffer(listener.recv(), np.int64, offset=1)[:: TICK_BYTES // 8]

        latencies = generate(trainees, seconds, send, listener, receive)
        for process in processes:
            process.kill()
    return latencies


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args(args)
    ours = through_rightseat(options.trainees, options.seconds)
    peer = through_relay(options.trainees, min(options.seconds, 30))
    print(
        f"{options.trainees} trainees at {RATE} Hz for {options.seconds} s: ms from tick to verdict"
    )
    for share, target in ((50, ""), (99, "10"), (99.9, "")):
        a, b = np.percentile(ours, share), np.percentile(peer, share)
        row(f"p{share}", target, f"empty relay {b:.2f}", f"{a:.2f}", f"{a / b:.2f}")


if __name__ == "__main__":
    main()
