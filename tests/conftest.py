from tests.support import AT_THE_END


def pytest_sessionfinish():
    """`atexit` would be too late, as xdist kills a worker that is slow to leave."""
    AT_THE_END.close()
