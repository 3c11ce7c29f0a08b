"""`rightseat regrade`."""


def regrade() -> None:
    raise NotImplementedError
