"""The double-constraint primal as a quadratic program, whose dual is Eq. 7."""

import cvxpy as cp

from xvmqp.oracle.feature_space import features
from xvmqp.oracle.model import Model, require_hard, require_size
from xvmqp.oracle.slab_constraints import SlabConstraints, centred_hyperplane
from xvmqp.problem import Problem


def double_constraint_qp(problem: Problem) -> Model:
    """With sᵢ = yᵢ w·φ(xᵢ) and mₖ = (1+ηₖ) νₖ − ηₖ μₖ:

        minimise    ½‖w‖² − (m₊ + m₋)
        subject to  νₖ ≤ sᵢ ≤ μₖ    for all i in class k

    The optimum is −D²/2, at w = X₊ − X₋. The multipliers of the two constraints are (1+ηₖ)βᵢ and
    ηₖβ̂ᵢ. Variables: w, nu, mu.
    """
    require_hard(problem)
    require_size(problem)
    Phi, y, eta = features(problem), problem.y, problem.eta

    w, nu, mu = cp.Variable(Phi.shape[1], "w"), cp.Variable(2, "nu"), cp.Variable(2, "mu")
    m = cp.multiply(1 + eta, nu) - cp.multiply(eta, mu)
    slabs = SlabConstraints(problem, cp.multiply(y, Phi @ w), nu, mu)
    program = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 - cp.sum(m)), slabs.constraints)

    variables = {"w": w, "nu": nu, "mu": mu}
    return Model(program, variables, slabs.multipliers, lambda: centred_hyperplane(w, m))
