"""`rightseat status`."""


def status() -> None:
    raise NotImplementedError
