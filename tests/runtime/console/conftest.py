"""One browser for all of a process's tests of the console."""

from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.console import chromium, new_page, served  # noqa: F401

_browsing = ExitStack()


@cache
def _browser():
    _browsing.callback(_browser.cache_clear)
    return _browsing.enter_context(chromium())


@pytest.fixture
def browser():
    return _browser()


@pytest.fixture
def page(browser):
    with new_page(browser) as opened:
        yield opened


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Playwright's event loop would be in the way of other folders' tests."""
    if nextitem is None or not nextitem.path.is_relative_to(Path(__file__).parent):
        _browsing.close()
