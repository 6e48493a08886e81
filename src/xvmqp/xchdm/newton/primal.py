"""The primal that Newton steps descend. With the slabs' widths t ≥ 0, it is

    ½‖w‖² + Σ loss(sᵢ + yᵢb),    with the faces νᵢ = innerᵢ + ηt and μᵢ = outerᵢ + (1+η)t.

The loss at m = s + yb is zero between the faces, and its slope is −z beyond them, where

    z = clip(((ν − m)₊ − (m − μ)₊) / ε, −cap, cap).

So the primal is piecewise quadratic, and at its minimum w = Σ y z φ(x). With ε = 1/(2C) this is
the squared hinge. `continuation` comes to the other losses by way of small ε.
"""

from typing import Any, NamedTuple

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.jit import jit

# The piece of the loss that a point is on. The sign is that of its z.
OUTER_CAPPED, OUTER_FREE, INSIDE, INNER_FREE, INNER_CAPPED = -2, -1, 0, 1, 2

SEARCH_STEPS = 60  # enough halvings to find a length of 1e-12 to six digits
CLOSED = 1e-14  # the width of a slab whose faces differ only by rounding
FLAT = 1e-6  # a slope that has fallen to this share of the first is at the minimum


class Loss(NamedTuple):
    """For each point. `outer` is infinite where there is no outer face."""

    y: Floats
    eta: Floats
    inner: Floats
    outer: Floats
    epsilon: Floats
    cap: Floats


class Iterate(NamedTuple):
    """w = Σ y z φ(x), its `projections` w·φ(xᵢ), the threshold, and the slabs' widths."""

    z: Floats
    projections: Floats
    b: float
    t: Floats

    def at(self, rows: Indices) -> "Iterate":
        return self._replace(z=self.z[rows], projections=self.projections[rows])

    def towards(self, other: "Iterate", length: float) -> "Iterate":
        def between(old: Any, new: Any) -> Any:
            return old + length * (new - old)

        return Iterate(*map(between, self, other))


@jit
def _beyond(loss: Loss, point: Iterate) -> tuple[Floats, Floats]:
    """ν − m and m − μ, which are positive on the wrong side of each face."""
    short, over = np.empty(len(loss.y)), np.empty(len(loss.y))
    for i in range(len(loss.y)):
        m = loss.y[i] * (point.projections[i] + point.b)
        t = point.t[1] if loss.y[i] > 0 else point.t[0]
        short[i] = loss.inner[i] + loss.eta[i] * t - m
        over[i] = m - loss.outer[i] - (1 + loss.eta[i]) * t
    return short, over


def clearance(loss: Loss, point: Iterate) -> Floats:
    """How far inside its slab each point lies."""
    return -np.maximum(*_beyond(loss, point))


@jit
def _piece(short: float, over: float, reach: float) -> int:
    """`reach` is ε · cap, how far beyond a face the cap begins."""
    if short > 0:
        return INNER_CAPPED if short >= reach else INNER_FREE
    if over > 0:
        return OUTER_CAPPED if over >= reach else OUTER_FREE
    return INSIDE


@jit
def pieces_at(loss: Loss, point: Iterate) -> Indices:
    """The piece that each point's depth puts it on."""
    short, over = _beyond(loss, point)
    pieces = np.zeros(len(loss.y), np.int8)
    for i in range(len(pieces)):
        if loss.y[i]:
            pieces[i] = _piece(short[i], over[i], loss.epsilon[i] * loss.cap[i])
    return pieces


@jit
def revise_pieces(
    loss: Loss, point: Iterate, assumed: Indices, tolerance: float
) -> tuple[Indices, float]:
    """The pieces after a full step, and how far from its `assumed` piece the worst point lies.

    The step's equations hold only to a tolerance, which ε would magnify. So a free point is judged
    by its z, and any other keeps its piece while its depth is within the tolerance of that.
    """
    short, over = _beyond(loss, point)
    pieces, worst = assumed.copy(), 0.0
    for i in range(len(pieces)):
        if not loss.y[i]:
            continue
        reach, side = loss.epsilon[i] * loss.cap[i], np.sign(assumed[i])
        free = abs(assumed[i]) == INNER_FREE
        if free:
            width = -(short[i] + over[i])
            beyond = side * loss.epsilon[i] * point.z[i]
            short[i], over[i] = (beyond, -beyond - width) if side > 0 else (-beyond - width, beyond)
            error = max(-beyond, beyond - reach)
            if width < CLOSED and -beyond < reach:  # a closed slab's two faces are one quadratic
                error = beyond - reach
        elif side:
            error = reach - (short[i] if side > 0 else over[i])
        else:
            error = max(short[i], over[i])
        if free or error > tolerance:
            pieces[i] = _piece(short[i], over[i], reach)
        worst = max(worst, error)
    return pieces, worst


@jit
def best_length(loss: Loss, start: Iterate, end: Iterate, longest: float) -> float:
    """How far from `start` towards `end` the primal is lowest, up to `longest`.

    Its slope along the line rises piece by straight piece, so Newton's method finds the zero, with
    bisection as a safeguard.
    """
    short, over = _beyond(loss, start)
    short_rate, over_rate = _beyond(loss, end)
    norm_slope = norm_curvature = 0.0  # of ½‖w‖²
    for i in range(len(short)):
        short_rate[i] -= short[i]
        over_rate[i] = over_rate[i] - over[i] if over[i] > -np.inf else 0.0
        change = loss.y[i] * (end.z[i] - start.z[i])
        norm_slope += change * start.projections[i]
        norm_curvature += change * (end.projections[i] - start.projections[i])

    low, high, length, first = 0.0, longest, 0.0, 0.0
    for step in range(SEARCH_STEPS):
        slope, curvature = norm_slope + length * norm_curvature, norm_curvature
        for i in range(len(short)):
            beyond, rate = short[i] + length * short_rate[i], short_rate[i]
            if beyond <= 0:
                beyond, rate = over[i] + length * over_rate[i], over_rate[i]
            if beyond > 0 and loss.y[i]:
                z = beyond / loss.epsilon[i]
                slope += min(z, loss.cap[i]) * rate
                curvature += rate * rate / loss.epsilon[i] if z < loss.cap[i] else 0.0
        if step == 0:
            if slope >= 0:
                return 0.0
            first, length = -slope, longest
            continue
        if abs(slope) <= FLAT * first or (slope < 0 and length == longest):
            return length
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    return length
