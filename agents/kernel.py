"""The decorators that every numba kernel is compiled with.

Kernels are cached on disk, so only the first run compiles. None uses fastmath: NaN means unknown,
and sums keep their order so that a result is the same in any batch.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])
# numba compiles a kernel anew for each constant and each width of integer that another passes to
# it, so such an argument goes through this.
integer = cast(Callable[[Any], int], np.int64)
_BLAS = "scipy.linalg.cython_blas"


def kernel(function: F) -> F:
    """Compile a function that may allocate arrays."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def lean_kernel(function: F) -> F:
    """Compile a function that allocates nothing, and so need not count references to arrays."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inline(function: F) -> F:
    """Compile a few lines that allocate nothing into the kernels that call them."""
    return cast(F, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


@cache
def prepare_numba() -> None:
    """Ready numba for a command. It will say so, once, if a kernel is not in the cache."""
    # No kernel uses BLAS, and where SciPy is installed numba takes 0.2 s just to look for it.
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        import_module("numba.np.arraymath")
        del sys.modules[_BLAS]

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                print("rightseat: compiling kernels, on this first run only ...", file=sys.stderr)

        def on_end(self, _: object) -> None:
            """numba requires this method."""

    event.register("numba:compile", Announcer())
