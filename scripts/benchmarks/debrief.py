"""A one-hour debrief and the lists of 100,000 attempts, in Chromium against a real server."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.sim.playback import Block
from rightseat.runtime.processes.loop import Loop
from scripts.benchmarks.commands import measure, record
from scripts.benchmarks.report import row
from scripts.benchmarks.routes import crowd
from tests.console import ConsoleServer, chromium, new_page
from tests.debriefs import DRAWN
from tests.support import CROSSING, block, make_task

ATTEMPTS, TRAINEES = 100_000, 5000
LISTS = {
    "first page": "/attempts",
    "last page": f"/attempts?page={ATTEMPTS // 50}",
    "failed": "/attempts?grade=failed&task=crossing",
    "part of a name": "/attempts?search=ee+49",
    "one trainee": "/attempts?trainee=trainee+7",
    "trainees": "/trainees?page=50",
}


def awkward(folder):
    """Recordings of ten minutes of 300 noisy variables at 60 Hz, and of 4,000 faults."""
    variables = "".join(f'<variable name="V{i}"/>' for i in range(300))
    rule = '<rule id="r" penalty="hard">V0 above 3.5 -> C = bad</rule>'
    wide = make_task(f'{variables}<construct name="C" values="bad good"/>{rule}')
    noise = Block(
        np.arange(36_000) * 10**9 // 60, np.random.default_rng(0).normal(size=(36_000, 300))
    )
    crashes = [(i / 10, {"Speed": 20.0, "Collision": i % 25 == 0}) for i in range(100_000)]
    shapes = {
        "300 noisy variables": (wide, noise),
        "4,000 faults": (CROSSING, block(CROSSING, crashes)),
    }
    loop = Loop(Archive(folder))
    return {
        what: Path(loop.assess(task, what, "test", [ticks])["recording"])
        for what, (task, ticks) in shapes.items()
    }


def timed(page, url, selector):
    """Seconds from asking for the page until it is there, by the page's own clock."""
    page.goto(url, wait_until="commit")
    page.wait_for_function(
        "s => document.querySelector(s) && (window.took ??= performance.now())", arg=selector
    )
    return page.evaluate("took") / 1000


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser, new_page(browser) as page:
        folder = Path(name)
        # Each is opened once, so that none comes from the cache.
        hours = [record(folder, 1 + extra / 100) for extra in range(5)]
        hour = hours[0]
        shapes = awkward(folder)
        crowd(folder, ATTEMPTS, TRAINEES)
        with ConsoleServer(folder, "crossing") as server:
            server.visit(page, "/attempts")
            server.api.get("/attempts/none")  # which waits until the kernels are loaded
            opened = [timed(page, f"{server.url}/attempts/{h.stem}", DRAWN) for h in hours]
            what = "open a one-hour debrief at 60 Hz, s"
            row(what, "1", "", f"{statistics.median(opened):.2f}", f"slowest {max(opened):.2f}")
            again = timed(page, f"{server.url}/attempts/{hour.stem}", DRAWN)
            row("open it again, s", "1", "", f"{again:.2f}", "")
            for what, path in shapes.items():
                took = timed(page, f"{server.url}/attempts/{path.stem}", DRAWN)
                row(f"open a debrief with {what}, s", "1", "", f"{took:.2f}", "")
            for what, path in LISTS.items():
                took = [timed(page, server.url + path, "[aria-label=Pages]") for _ in range(5)]
                row(f"100,000 attempts: {what}, s", "", "", f"{statistics.median(took):.2f}", "")
        out = folder / "report.html"
        seconds, _ = measure("report", hour, "--out", out)
        size = f"{out.stat().st_size / 1e6:.1f} MB"
        row("write the hour's report, s", "", "", f"{seconds:.2f}", size)
        row("open the hour's report, s", "1", "", f"{timed(page, out.as_uri(), DRAWN):.2f}", "")


if __name__ == "__main__":
    main()
