"""`rightseat people`."""


def people() -> None:
    raise NotImplementedError
