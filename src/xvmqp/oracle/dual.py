"""The dual: the nearest points of the two extrapolated hulls (Eq. 7)."""

import cvxpy as cp
import numpy as np

from xvmqp.oracle.feature_space import features, squared_norm
from xvmqp.oracle.model import Model, require_size
from xvmqp.problem import Multipliers, Problem


def dual(problem: Problem) -> Model:
    """With αᵢ = yᵢ ((1+ηₖ) βᵢ − ηₖ β̂ᵢ), so that X₊ − X₋ = Σ αᵢ φ(xᵢ):

        minimise    αᵀKα
        subject to  β ≥ 0, β̂ ≥ 0, and each sums to 1 over each class

    The optimum is D². Under the squared hinge K is K + I/(2C). Variables: beta, beta_hat, alpha.
    """
    if problem.hinge:
        raise ValueError("The hinge loss has no nearest-point dual; use soft_dual.")
    require_size(problem)
    Phi, y, eta = features(problem), problem.y, problem.by_point(problem.eta)

    beta, beta_hat = cp.Variable(problem.n, "beta"), cp.Variable(problem.n, "beta_hat")
    alpha = cp.Variable(problem.n, "alpha")
    constraints = [
        alpha == cp.multiply(y * (1 + eta), beta) - cp.multiply(y * eta, beta_hat),
        beta >= 0,
        beta_hat >= 0,
        *(cp.sum(beta[rows]) == 1 for rows in problem.classes),
        *(cp.sum(beta_hat[rows]) == 1 for rows in problem.classes),
    ]
    distance2 = squared_norm(Phi, alpha) + problem.ridge @ cp.square(alpha)
    program = cp.Problem(cp.Minimize(distance2), constraints)

    def multipliers() -> Multipliers:
        return Multipliers.from_simplices(
            problem, np.asarray(beta.value), np.asarray(beta_hat.value)
        )

    return Model(program, {"beta": beta, "beta_hat": beta_hat, "alpha": alpha}, multipliers)
