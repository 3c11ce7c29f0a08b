"""An agent's state as msgpack, with arrays as they lie in memory. Loading it runs no code."""

from typing import Any

import msgpack
import numpy as np


class Packer:
    """It keeps its buffers, since fresh megabytes would hold up the ticks at each checkpoint."""

    def __init__(self) -> None:
        self._outer, self._inner = msgpack.Packer(default=self._from_array), msgpack.Packer()

    def pack(self, state: object) -> bytes:
        return bytes(self._outer.pack(state))

    def _from_array(self, array: np.ndarray) -> object:
        fields = [array.dtype.str, array.shape, array.ravel().data]
        return msgpack.ExtType(0, self._inner.pack(fields))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_to_array, strict_map_key=False)


def _to_array(_code: int, data: bytes) -> np.ndarray:
    dtype, shape, cells = msgpack.unpackb(data)
    return np.frombuffer(cells, dtype).reshape(shape).copy()
