"""`rightseat reindex`."""


def reindex() -> None:
    raise NotImplementedError
