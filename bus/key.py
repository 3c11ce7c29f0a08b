"""A seat's key file, as `rightseat enrol` writes it."""

from os import PathLike
from pathlib import Path
from typing import Annotated

import msgspec

Z85 = Annotated[str, msgspec.Meta(pattern=r"^[-0-9a-zA-Z.:+=^!/*?&<>()\[\]{}@%$#]{40}$")]


class SeatKey(msgspec.Struct, frozen=True):
    server: Z85  # its public key
    public: Z85
    secret: Z85
    format: Annotated[int, msgspec.Meta(le=1)] = 1


def read(path: str | PathLike[str]) -> SeatKey:
    try:
        return msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=SeatKey)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ValueError(f"{path} is not a seat's key. Make one with `rightseat enrol`.") from None
