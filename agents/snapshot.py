"""An agent's state as msgpack, with arrays as they lie in memory. Loading it runs no code."""

from typing import Any

import msgpack
import numpy as np


def pack(state: object) -> bytes:
    return bytes(msgpack.packb(state, default=_from_array))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_to_array, strict_map_key=False)


def _from_array(array: np.ndarray) -> object:
    return msgpack.ExtType(0, pack([array.dtype.str, array.shape, array.tobytes()]))


def _to_array(_code: int, data: bytes) -> np.ndarray:
    dtype, shape, cells = msgpack.unpackb(data)
    return np.frombuffer(cells, dtype).reshape(shape).copy()
