"""`rightseat package`."""


def package() -> None:
    raise NotImplementedError
