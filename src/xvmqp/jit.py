"""The one way that this package calls Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile on first call, to serial code that releases the GIL.

    Threads come from `xvmqp.threads`: Numba's own pool survives neither a fork nor two callers.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install, and no writable home to cache in
        return cast(Function, njit(**options)(function))
