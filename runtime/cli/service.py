"""`rightseat service`."""


def service() -> None:
    raise NotImplementedError
