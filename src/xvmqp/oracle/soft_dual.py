"""The dual of the soft margin (section 6), for both losses and the fixed slab."""

import cvxpy as cp
import numpy as np

from xvmqp.oracle.feature_space import features, squared_norm
from xvmqp.oracle.losses import from_unit_margin
from xvmqp.oracle.model import Model, require_size, require_soft
from xvmqp.problem import Multipliers, Problem


def soft_dual(problem: Problem) -> Model:
    """With α = y (a − a*), and gₖ = ηₖ Σ aᵢ − (1+ηₖ) Σ a*ᵢ summed over class k:

        maximise    Σ (aᵢ − a*ᵢ) − ½ αᵀKα
        subject to  Σ αᵢ = 0,    a, a* ≥ 0,    g ≥ 0

    The hinge loss adds a, a* ≤ C, and the squared hinge subtracts Σ (aᵢ² + a*ᵢ²) / (4Cᵢ).
    A fixed slab of width t adds t (g₊ + g₋) in place of g ≥ 0. Variables: a, a_star, alpha.
    """
    require_soft(problem)
    require_size(problem)
    Phi, y, C = features(problem), problem.y, problem.C

    a, a_star = cp.Variable(problem.n, "a"), cp.Variable(problem.n, "a_star")
    alpha = cp.Variable(problem.n, "alpha")
    g = [
        eta * cp.sum(a[rows]) - (1 + eta) * cp.sum(a_star[rows])
        for rows, eta in zip(problem.classes, problem.eta, strict=True)
    ]
    objective = cp.sum(a - a_star) - squared_norm(Phi, alpha) / 2
    constraints = [alpha == cp.multiply(y, a - a_star), cp.sum(alpha) == 0, a >= 0, a_star >= 0]
    if problem.hinge:
        constraints += [a <= C, a_star <= C]
    else:
        objective -= 1 / (4 * C) @ cp.square(a) + 1 / (4 * C) @ cp.square(a_star)
    if problem.slab_width is None:
        constraints += [g[0] >= 0, g[1] >= 0]
    else:
        objective += problem.slab_width * (g[0] + g[1])
    program = cp.Problem(cp.Maximize(objective), constraints)

    def multipliers() -> Multipliers:
        return from_unit_margin(problem, np.asarray(a.value), np.asarray(a_star.value))

    return Model(program, {"a": a, "a_star": a_star, "alpha": alpha}, multipliers)
