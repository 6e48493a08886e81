"""The XCHDM step, for the hard margin and the squared hinge. docs/derivation.md derives it."""

import numpy as np

from xvmqp.arrays import Floats
from xvmqp.jit import jit
from xvmqp.xchdm.scans import add_row, locate, lowest
from xvmqp.xchdm.stopping import rule_met

INNER, OUTER = 0, 1
SIDE_SIGN = (1.0, -1.0)  # u gains y·x from inner mass, and loses it to outer mass


@jit
def pair_steps(
    K: Floats,
    ridge: Floats,
    y: Floats,
    s: Floats,
    mass: Floats,
    eta: Floats,
    priority: Floats,
    norm2: float,
    shrink: float,
    goal: float,
    hybrid: bool,
    trace: Floats,
) -> int:
    """Shorten u = X₊ − X₋ by moving mass between two points of one simplex, again and again.

    `mass[INNER]` is (1+η)β and `mass[OUTER]` is ηβ̂. With sᵢ = yᵢ u·φ(xᵢ), the slope of ½‖u‖²
    in a point's mass is +sᵢ on the inner side and −sᵢ on the outer. In each of the four
    simplices the *receiver* r has the lowest slope, the *donor* d has the highest among points
    with mass, and their difference is the *violation* v. The simplex with the largest
    priority · v steps, by the exact line search

        δ = min(v / ‖φ(x_r) − φ(x_d)‖², mass of d).

    Updates `s` and `mass` in place and returns the number of steps. It ends when the stopping
    rule is met, the violation has shrunk by the factor `shrink`, or `trace` is full. Row t of
    the trace is ‖u‖², Σmₖ and Σνₖ before step t.
    """
    member = np.stack((y < 0, y > 0))
    has_mass = member.reshape(1, 2, -1) & (mass > 0).reshape(2, 1, -1)
    low, high, enough = np.empty((2, 2)), np.empty((2, 2)), 0.0

    for step in range(len(trace)):
        worst, side, k = 0.0, INNER, 0
        for any_side in (INNER, OUTER):
            for any_k in (0, 1):
                sign, simplex = SIDE_SIGN[any_side], (any_side, any_k)
                low[simplex] = lowest(s, sign, member[any_k])
                high[simplex] = -lowest(s, -sign, has_mass[simplex])
                if priority[simplex] * (high[simplex] - low[simplex]) > worst:
                    worst = priority[simplex] * (high[simplex] - low[simplex])
                    side, k = simplex

        plain = low[INNER, 0] + low[INNER, 1]  # low[INNER] is ν, and low[OUTER] is −μ
        m = plain + eta[0] * low[:, 0].sum() + eta[1] * low[:, 1].sum()
        trace[step, 0], trace[step, 1], trace[step, 2] = norm2, m, plain
        if step == 0:
            enough = shrink * worst
        elif norm2 <= 0 or rule_met(m / norm2, plain / norm2, goal, hybrid):
            return step
        if worst <= enough:
            return step

        sign, violation = SIDE_SIGN[side], high[side, k] - low[side, k]
        r = locate(s, sign * low[side, k], member[k])
        d = locate(s, sign * high[side, k], has_mass[side, k])
        distance2 = max(K[r, r] + K[d, d] - 2 * K[r, d], 0.0) + ridge[r] + ridge[d]
        delta = min(violation / distance2, mass[side, d])

        for i, change in ((r, delta), (d, -delta)):
            mass[side, i] += change
            has_mass[side, k, i] = mass[side, i] > 0
            add_row(s, y, sign * change * y[i], K[i])
            s[i] += sign * change * ridge[i]
        norm2 -= delta * (2 * violation - delta * distance2)
    return len(trace)
