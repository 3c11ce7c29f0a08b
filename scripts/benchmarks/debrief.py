"""A one-hour debrief and the lists of 100,000 attempts, in Chromium against a real server."""

import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from rightseat.agents.recorder import archive as archives
from rightseat.agents.recorder.archive import Archive
from rightseat.bus import connect
from rightseat.runtime.debrief import story
from rightseat.runtime.debrief.overruling import Marker
from rightseat.scenarios.crossing.trainees import HABITS
from scripts.benchmarks.commands import measure, record
from scripts.benchmarks.report import row
from tests.console import ConsoleServer, chromium, new_page
from tests.debriefs import DRAWN, under_way
from tests.support import CROSSING, assess, drive

ATTEMPTS, TRAINEES, OVERRULED, EVENTS = 100_000, 5000, 2000, 40
LISTS = {
    "first page": "/attempts",
    "last page": f"/attempts?page={ATTEMPTS // 50}",
    "failed": "/attempts?grade=failed&task=crossing",
    "part of a name": "/attempts?search=ee+49",
    "one trainee": "/attempts?trainee=trainee+7",
    "trainees": "/trainees?page=50",
}


def crowd(folder):
    """Index rows with real results. Only the debrief needs their recordings."""
    archive, rng = Archive(folder), random.Random(0)
    results = [assess(CROSSING, drive(h, 2), archive=archive)[0] for h in HABITS.values()]
    with closing(archives.connect(folder)) as index, index:
        for number in range(ATTEMPTS):
            result = rng.choice(results) | {"trainee": f"trainee {rng.randrange(TRAINEES)}"}
            archives.enter(index, f"{number:020x}", 1.7e9 + 600 * number, result, [])
    told = story.read(Path(results[0]["recording"]))
    for number in rng.sample(range(ATTEMPTS), OVERRULED):
        told.joined = replace(told.joined, id=f"{number:020x}")
        Marker(folder, told, "scripted").overrule(0, None, "a scripted overrule")


def timed(page, url, selector):
    """Seconds from asking for the page until it is there, by the page's own clock."""
    page.goto(url, wait_until="commit")
    page.wait_for_function(
        "s => document.querySelector(s) && (window.took ??= performance.now())", arg=selector
    )
    return page.evaluate("took") / 1000


def live(server, page):
    """Seconds from sending the tick of each collision until its entry is in the page."""
    with connect(server.endpoint, trainee="live", task="crossing") as attempt:
        attempt.send(0, {"Speed": 20.0})
        attempt.sync()
        page.goto(f"{server.url}/attempts/{under_way(server, 'live')}")
        page.wait_for_selector(DRAWN)
        page.evaluate("""() => {
            window.seen = [];
            new MutationObserver(() => {
                const count = document.querySelectorAll("[data-rule=collision]").length;
                while (seen.length < count) seen.push(Date.now());
            }).observe(document.querySelector("#entries"), {childList: true});
        }""")
        sent = []
        for tick in range(1, 20 * EVENTS + 20):
            if collides := tick % 20 == 0:
                sent.append(time.time())
            attempt.send(tick / 10, {"Speed": 20.0 + tick % 7, "Collision": collides})
            time.sleep(1 / 60)
        page.wait_for_function("n => seen.length == n", arg=EVENTS)
        return np.array(page.evaluate("seen")) / 1000 - sent


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser, new_page(browser) as page:
        folder = Path(name)
        # Each is opened once, so that none comes from the cache.
        hours = [record(folder, 1 + extra / 100) for extra in range(5)]
        hour = hours[0]
        crowd(folder)
        with ConsoleServer(folder, "crossing") as server:
            server.visit(page, "/attempts")
            time.sleep(8)  # as after any start, the console loads its kernels
            opened = [timed(page, f"{server.url}/attempts/{h.stem}", DRAWN) for h in hours]
            what = "open a one-hour debrief at 60 Hz, s"
            row(what, "1", "", f"{statistics.median(opened):.2f}", f"slowest {max(opened):.2f}")
            again = timed(page, f"{server.url}/attempts/{hour.stem}", DRAWN)
            row("open it again, s", "1", "", f"{again:.2f}", "")
            for what, path in LISTS.items():
                took = [timed(page, server.url + path, "[aria-label=Pages]") for _ in range(5)]
                row(f"100,000 attempts: {what}, s", "", "", f"{statistics.median(took):.2f}", "")
            late = np.percentile(live(server, page), 95)
            row("an event on one trainee's page, p95 ms", "100", "", f"{1000 * late:.0f}", "")
        out = folder / "report.html"
        seconds, _ = measure("report", hour, "--out", out)
        size = f"{out.stat().st_size / 1e6:.1f} MB"
        row("write the hour's report, s", "", "", f"{seconds:.2f}", size)
        row("open the hour's report, s", "1", "", f"{timed(page, out.as_uri(), DRAWN):.2f}", "")


if __name__ == "__main__":
    main()
