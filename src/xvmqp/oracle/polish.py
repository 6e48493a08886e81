"""From a solver's nearly optimal multipliers to exact ones.

An interior-point solver never reaches a bound, so every point would look like a support vector.
Once it is known which multipliers rest on their bounds, the others solve a linear system.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from xvmqp.arrays import Floats, Indices, Mask
from xvmqp.problem import Multipliers, Problem

NEAR_BOUND = 1e-8  # relative to the largest multiplier
ROUNDING = 1e-13
DAMPING = 1e-13  # the system is singular where the multipliers are not unique
MAX_ROUNDS = 100
MAX_WORK = 5e11  # the sum of the cubes of the systems' sizes


@dataclass(frozen=True)
class StandardForm:
    """Either dual as: minimise ½zᵀHz + qᵀz subject to Az = c and 0 ≤ z ≤ upper.

    z is a, then a*, then the two gₖ of `soft_dual`. Entry j adds signⱼ zⱼ to α at `point`ⱼ.
    """

    K: Floats
    point: Indices
    sign: Floats
    q: Floats
    A: Floats
    c: Floats
    upper: Floats

    def gradient(self, z: Floats) -> Floats:
        alpha = np.bincount(self.point, self.sign * z)
        return self.sign * (self.K @ alpha)[self.point] + self.q

    def hessian(self, free: Mask) -> Floats:
        point, sign = self.point[free], self.sign[free]
        return sign[:, None] * self.K[np.ix_(point, point)] * sign


def polish(problem: Problem, K: Floats, rough: Multipliers) -> Iterator[Multipliers]:
    """Candidates from an active-set method, each exactly zero off its support."""
    n, form = problem.n, _standard_form(problem, K)
    a, a_star = rough.inner, rough.outer
    if problem.hinge:  # what a and a* have in common cancels, and only costs digits
        a, a_star = np.maximum(a - a_star, 0), np.maximum(a_star - a, 0)
    g = problem.eta * problem.by_class(a) - (1 + problem.eta) * problem.by_class(a_star)
    z = _snapped(np.concatenate([a, a_star, g]), form.upper, NEAR_BOUND)
    free, work = (z > 0) & (z < form.upper), 0.0
    for _ in range(MAX_ROUNDS):
        step, prices = _newton_step(form, z, free)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.where(step == 0, np.inf, np.where(step < 0, -z, form.upper - z) / step)
        z = _snapped(z + min(1, room.min()) * step, form.upper, ROUNDING)
        if room.min() < 1:
            free &= room > room.min() * (1 + 1e-9)
        else:
            yield Multipliers(z[:n], z[n : 2 * n])
            slope = form.gradient(z) + form.A.T @ prices
            pull = np.where(free | (form.upper == 0), 0, np.where(z > 0, slope, -slope))
            if pull.max() <= 0:
                return
            free[pull.argmax()] = True
        work += float(free.sum()) ** 3
        if work > MAX_WORK:
            return


def _snapped(z: Floats, upper: Floats, tolerance: float) -> Floats:
    near = tolerance * np.minimum(z.max(), upper)
    return np.where(z <= near, 0, np.where(z >= upper - near, upper, z))


def _newton_step(form: StandardForm, z: Floats, free: Mask) -> tuple[Floats, Floats]:
    """The step to the optimum over the free entries, and the multipliers of Az = c there."""
    H, A = form.hessian(free), form.A[:, free]
    system = np.block([[H, A.T], [A, np.zeros((len(A), len(A)))]])
    target = np.concatenate([-form.gradient(z)[free], form.c - form.A @ z])
    damping = DAMPING * np.concatenate([1 + H.diagonal(), -np.ones(len(A))])
    factors = lu_factor(system + np.diag(damping), overwrite_a=True)
    answer = np.zeros(len(system))
    for _ in range(3):  # refinement removes the damping's bias
        answer += lu_solve(factors, target - system @ answer)
    step = np.zeros(len(z))
    step[free] = answer[: len(H)]
    return step, answer[len(H) :]


def _standard_form(problem: Problem, K: Floats) -> StandardForm:
    n, y, eta, t = problem.n, problem.y, problem.eta, problem.slab_width
    members, nobody = np.array([y < 0, y > 0], float), np.zeros((2, n))
    point = np.concatenate([np.arange(n), np.arange(n), [0, 0]])
    sign = np.concatenate([y, -y, [0, 0]])
    outer_upper = np.where((problem.by_point(eta) > 0) | (t is not None), problem.C, 0)
    if not problem.hinge:
        A = np.block([[members, nobody, np.zeros((2, 2))], [nobody, members, np.zeros((2, 2))]])
        upper = np.concatenate([np.full(n, np.inf), np.where(outer_upper > 0, np.inf, 0), [0, 0]])
        c = np.concatenate([1 + eta, eta])
        return StandardForm(K + np.diag(problem.ridge), point, sign, 0 * sign, A, c, upper)
    nu = 1 + problem.by_point(eta) * (t or 0)
    q, A = np.concatenate([-nu, nu + (t or 0), [0, 0]]), sign[None, :]
    if t is None:
        widths = np.hstack([eta[:, None] * members, -(1 + eta[:, None]) * members, -np.eye(2)])
        A = np.vstack([A, widths])
    upper = np.concatenate([problem.C, outer_upper, np.where((eta > 0) & (t is None), np.inf, 0)])
    return StandardForm(K, point, sign, q, A, np.zeros(len(A)), upper)
