"""The passes over all points that a step is made of, each in a form that compiles to SIMD.

A loop that tracks an index beside its minimum does not, so the index is looked up afterwards.
"""

import numpy as np

from xvmqp.arrays import Floats, Mask
from xvmqp.jit import jit, vectorised


@vectorised
def lowest(values: Floats, sign: float, allowed: Mask) -> float:
    """The least of sign · values among the allowed, or infinity."""
    least = np.inf
    for i in range(len(values)):
        value = sign * values[i]
        value = value if allowed[i] else np.inf
        least = value if value < least else least
    return least


@jit
def locate(values: Floats, value: float, allowed: Mask) -> int:
    """The first allowed position that holds the value."""
    first = len(values)
    for i in range(len(values)):
        first = min(first, i if (values[i] == value) & allowed[i] else len(values))
    return first


@vectorised
def dot(u: Floats, v: Floats) -> float:
    total = 0.0
    for i in range(len(u)):
        total += u[i] * v[i]
    return total


@jit
def add_row(s: Floats, y: Floats, amount: float, row: Floats) -> None:
    """Keep s = y Kα true when one αᵢ grows by `amount`; `row` is Kᵢ."""
    for j in range(len(s)):
        s[j] += amount * y[j] * row[j]
