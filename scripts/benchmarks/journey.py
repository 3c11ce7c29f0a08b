"""A newcomer's first minutes with `rightseat demo`, in headless Chromium, with each step's time.

They drive too fast, get the hint, are rated, overrule the fault, and approve what is learned.
"""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager

from playwright.sync_api import expect

from scripts.benchmarks.report import row
from tests.console import chromium, new_page
from tests.support import RIGHTSEAT

RATINGS = 12  # of each value


@contextmanager
def demo():
    """Gives the launch link."""
    quiet = os.environ | {"BROWSER": "true"}  # the browser here is Playwright's
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen([RIGHTSEAT, "demo", "--data", data], env=quiet, **pipes) as process,
    ):
        try:
            yield next(line for line in process.stderr if "token=" in line).split()[-1]
        finally:
            process.terminate()
            said = process.stderr.read()
    assert "Traceback" not in said, said


def rate(live, key):
    for _ in range(RATINGS):
        with live.expect_response("**/api/attempts/*/*") as answer:
            live.keyboard.press(key)
        assert answer.value.ok, answer.value.text()


def journey(page, link):
    """Yields the name of each step that is done."""
    page.goto(link)
    page.get_by_role("link", name="Take a seat").click()
    page.locator("#start").press("Enter")
    expect(page.locator("#veil")).to_be_hidden()
    yield "driving"
    page.keyboard.down("ArrowUp")
    expect(page.locator("#hint")).to_contain_text("Slow down")
    page.keyboard.up("ArrowUp")
    yield "a fault, and its hint"

    other = page.context.new_page()
    other.goto(link)
    other.get_by_role("link", name="instructor").click()
    expect(other.locator("#state")).to_have_text("Live")
    rate(other, "3")  # Safety is bad
    page.keyboard.down("Space")
    expect(page.locator("#readings dd").first).to_have_text("0 km/h")
    page.keyboard.up("Space")
    rate(other, "4")
    other.close()
    yield "rated live"

    page.get_by_role("button", name="Give up").click()
    page.get_by_role("link", name="Open the debrief").click()
    fault = page.locator(".entry[data-rule=speeding][data-tone=minor]")
    fault.click()
    yield "the debrief open"
    fault.get_by_role("button", name="Overrule").press("Enter")
    page.keyboard.type("The sign was hidden")
    page.keyboard.press("Enter")
    expect(page.locator(".entry[data-rule=speeding]", has_text="overruled")).to_be_visible()
    yield "overruled"

    page.get_by_role("link", name="Rule bench").click()
    page.get_by_role("link", name="Learning").click()
    page.get_by_role("button", name="Start learning").press("Enter")
    expect(approve := page.get_by_role("button", name="Approve…")).to_be_visible(timeout=200_000)
    yield "learned"
    approve.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Approve").press("Enter")
    expect(page.locator("#models")).to_contain_text("In force")
    yield "approved"


def main():
    with chromium() as browser, new_page(browser) as page:
        began = time.perf_counter()
        with demo() as link:
            for step in journey(page, link):
                target, taken = "60" * ("hint" in step), time.perf_counter() - began
                row(f"s from `demo` to: {step}", target, "none", f"{taken:.0f}", "")


if __name__ == "__main__":
    main()
