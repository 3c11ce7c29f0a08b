"""Fetch the surroundings of an item's coming occurrences into the cache.

Occurrences are scattered over the whole index. Once that outgrows the cache, a scan that did not
look ahead would spend most of its time waiting for memory.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from rightseat.agents.kernel import inline
from rightseat.agents.tutor.mining.database import Index, Ints

AHEAD = 8  # occurrences


def _prefetch(array: Ints, at: int) -> None:
    """Hint that `array[at]` will be read. Harmless out of bounds, and idle when not compiled."""


@overload(_prefetch)
def _compiled_prefetch(array, at):  # type: ignore[no-untyped-def]
    return lambda array, at: _llvm_prefetch(array, at)


@intrinsic  # type: ignore[untyped-decorator]
def _llvm_prefetch(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep near, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *flags])

    return types.void(array, types.intp), emit


@inline
def look_ahead(index: Index, times: Ints, now: int, before: int, after: int) -> None:
    """Ask for the entries around a near time, and for the offsets that a farther one will need."""
    if now + 2 * AHEAD < len(times):
        far, near = times[now + 2 * AHEAD], index.first_entry[times[now + AHEAD]]
        _prefetch(index.sequence, far)
        for offset in (-min(before, 16), min(after, 16)):
            _prefetch(index.first_entry, far + offset)
            _prefetch(index.code, near + offset)
            _prefetch(index.time, near + offset)
