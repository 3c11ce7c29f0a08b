"""The class page under load: how soon an event shows, and what browsers cost the grading.

Trainees send the scripted drives over 20 connections. Five times a second one of them has a
collision. Its time runs from when that tick was due to be sent until headless Chromium has rendered
the frame that shows it within the window. One that never shows there counts as infinite.
Then the page of one of those trainees is opened, who has a collision every 1.5 s.
"""

import argparse
import socket
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
import psutil

from rightseat.bus import Connection
from rightseat.bus import messages as m
from rightseat.bus.port import Port
from rightseat.runtime.processes import notice
from scripts.benchmarks.load import RATE, Shape, _generate, crossing_ticks
from scripts.benchmarks.report import row
from tests.console import ConsoleServer, chromium, new_page
from tests.debriefs import DRAWN, under_way

PROBE_TICKS, STALLED, GATEWAYS = 12, 20, 20
SHOWN = "new Promise((done) => setTimeout(() => done(shown), 500))"
WATCH = """() => {
    window.shown = {};
    const rendered = (line) => {
        const {top, bottom} = line.getBoundingClientRect();
        if (top >= 0 && bottom <= innerHeight) shown[line.querySelector("a").title] ??= Date.now();
    };
    new MutationObserver((changes) => {
        for (const node of changes.flatMap((change) => [...change.addedNodes])) {
            if (node.className !== "event" || !node.textContent.startsWith("collision")) continue;
            const line = node.closest("tr"), {port1, port2} = new MessageChannel();
            port1.onmessage = () => rendered(line);  // which comes after this frame's paint
            port2.postMessage(0);
        }
    }).observe(document.querySelector("#rows"), {childList: true, subtree: true});
}"""
WATCH_ONE = """() => {
    window.shown = [];
    const count = () => document.querySelectorAll("[data-rule=collision]").length, before = count();
    new MutationObserver(() => {
        const now = count() - before;
        requestAnimationFrame(() => setTimeout(() => {
            while (shown.length < now) shown.push(Date.now());
        }));
    }).observe(document.querySelector("#entries"), {childList: true});
}"""


class Lesson:
    """Trainees behind gateways, who drive on from one measurement to the next."""

    def __init__(self, server, trainees, stack):
        self._port = Port("benchmark", notice.read(server.data).bus, ["assessments"], member=False)
        self._lines = [stack.enter_context(Connection(server.endpoint)) for _ in range(GATEWAYS)]
        self._each = each = trainees // GATEWAYS
        self._seats = [
            self._lines[i // each].join(trainee=f"t{i}", task="crossing") for i in range(trainees)
        ]
        self._values, self._sent, self.due = crossing_ticks(), 0, []

    def drive(self, seconds, collides=lambda trainee, tick: False):
        """Gives the p99 of ms from tick to verdict. `due` is left with the collisions' times."""
        self.due = []
        trainees, first, began = len(self._seats), self._sent, []

        def send(line, tick):
            if not began:
                began.append(time.time())
            with self._lines[line].batch():
                for trainee in range(line * self._each, (line + 1) * self._each):
                    values = self._values(trainee, first + tick)
                    if collides(trainee, tick):
                        values = values | {"Collision": True}
                        self.due.append(1e3 * (began[0] + (tick + line / GATEWAYS) / RATE))
                    self._seats[trainee].send((first + tick) / RATE, values)

        def receive():
            for _, _, frame in self._port.drain():
                if isinstance(frame, m.Assessed):
                    runs = zip(frame.attempts, frame.counts, frame.ends, strict=True)
                    ticks = [(a, t - first) for a, n, end in runs for t in range(end - n, end)]
                    yield np.array([t * trainees + a for a, t in ticks if t >= 0], int)

        self._sent += seconds * RATE
        latencies = _generate(Shape(trainees, GATEWAYS, seconds), send, self._port.socket, receive)
        return np.percentile(latencies, 99, method="higher")


@contextmanager
def stalled(server):
    """Chromium frozen with the page open, and more sockets that take nothing at all."""
    family = psutil.Process().children(recursive=True)
    browser = [process for process in family if "chrom" in process.name()]
    url = urlsplit(server.url)
    with ExitStack() as stack:
        for _ in range(STALLED):
            deaf = stack.enter_context(socket.socket())
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
            deaf.connect((url.hostname, url.port))
            deaf.sendall(
                f"GET /api/class/live HTTP/1.1\r\nHost: {url.netloc}\r\nUpgrade: websocket\r\n"
                f"Connection: Upgrade\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
                "Sec-WebSocket-Version: 13\r\n"
                f"Authorization: Bearer {server.token}\r\n\r\n".encode()
            )
            assert deaf.recv(12) == b"HTTP/1.1 101"
        for process in browser:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
                stack.callback(process.resume)
        yield


def one_trainee(server, lesson, page, seconds):
    """The ms until each of their collisions is on their own page."""
    page.goto(f"{server.url}/attempts/{under_way(server, 't0')}")
    page.wait_for_selector(DRAWN)
    lesson.drive(3)
    page.evaluate(WATCH_ONE)
    lesson.drive(seconds, lambda trainee, tick: not trainee and tick % (3 * RATE // 2) == 0)
    return [seen - due for seen, due in zip(page.evaluate(SHOWN), lesson.due, strict=True)]


def on_screen(trainees, seconds):
    with tempfile.TemporaryDirectory() as data, ConsoleServer(data) as server, ExitStack() as stack:
        lesson = Lesson(server, trainees, stack)
        lesson.drive(3)
        before = lesson.drive(seconds // 4)
        page = stack.enter_context(new_page(stack.enter_context(chromium())))
        server.visit(page)
        page.locator("#rows tr").nth(min(trainees, 300) - 1).wait_for(state="attached")
        page.evaluate(WATCH)
        lesson.drive(3)
        watched = lesson.drive(seconds, lambda trainee, tick: tick == PROBE_TICKS * trainee)
        shown = page.evaluate(SHOWN)
        delays = [shown.get(f"t{trainee}", np.inf) - due for trainee, due in enumerate(lesson.due)]
        with stalled(server):
            frozen = lesson.drive(seconds // 2)
        own = one_trainee(server, lesson, page, seconds)
        page.goto("about:blank")
        lesson.drive(2)
        after = lesson.drive(seconds // 4)
    print(f"{trainees} trainees at {RATE} Hz, {len(delays)} events, {len(shown)} of them seen")
    for where, taken in (("the class page", delays), ("a trainee's page", own)):
        for share, target in ((50, ""), (95, "100")):
            delay = np.percentile(taken, share, method="higher")
            row(f"ms from tick to {where}, p{share}", target, "none", f"{delay:.0f}", "")
    for what, p99 in (("a live browser", watched), (f"{STALLED + 1} stalled", frozen)):
        target = "no slower" * (p99 is frozen)
        alone, ratio = f"no browser {before:.1f}, then {after:.1f}", 2 * p99 / (before + after)
        row(f"ms to verdict, p99, {what}", target, alone, f"{p99:.1f}", f"{ratio:.2f}")


def cost(trainees, seconds):
    with tempfile.TemporaryDirectory() as data, ConsoleServer(data) as server, ExitStack() as stack:
        lesson, console = Lesson(server, trainees, stack), server.children()["console"]

        def measure(what):
            began, used = time.perf_counter(), sum(console.cpu_times()[:2])
            lesson.drive(seconds)
            taken = time.perf_counter() - began
            share = (sum(console.cpu_times()[:2]) - used) / taken
            load = f"{trainees} at {seconds * RATE / taken:.0f} Hz"
            row(f"console's CPU, {load}, {what}", "", "none", f"{share:.1%}", "")

        lesson.drive(5)  # while the console warms up
        measure("no browser")
        with server.socket("/api/class/live", max_queue=None):
            measure("one viewer")


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=40)
    parser.add_argument("--crowd", type=int, default=1000, help="trainees for the CPU figure")
    options = parser.parse_args(args)
    on_screen(options.trainees, options.seconds)
    if options.crowd:
        cost(options.crowd, max(options.seconds // 4, 1))


if __name__ == "__main__":
    main()
