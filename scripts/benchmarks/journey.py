"""A newcomer's first minutes with `rightseat demo`, in headless Chromium, with each step's time."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager

from scripts.benchmarks.report import row
from tests.console import chromium, new_page
from tests.journey import journey
from tests.support import RIGHTSEAT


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


def main():
    with chromium() as browser, new_page(browser) as page:
        began = time.perf_counter()
        with demo() as link:
            for step in journey(page, link):
                target, taken = "60" * ("hint" in step), time.perf_counter() - began
                row(f"s from `demo` to: {step}", target, "none", f"{taken:.0f}", "")


if __name__ == "__main__":
    main()
