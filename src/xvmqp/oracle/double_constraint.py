"""The primal with 2N constraints: each class squeezed between two hyperplanes (Eq. 6)."""

import cvxpy as cp

from xvmqp.oracle.feature_space import features
from xvmqp.oracle.model import Model, require_hard, require_size
from xvmqp.oracle.slab_constraints import SlabConstraints, centred_hyperplane
from xvmqp.problem import Problem


def double_constraint(problem: Problem) -> Model:
    """With sᵢ = yᵢ w·φ(xᵢ) and mₖ = (1+ηₖ) νₖ − ηₖ μₖ:

        maximise    m₊ + m₋
        subject to  νₖ ≤ sᵢ ≤ μₖ    for all i in class k
                    ‖w‖ ≤ 1

    The optimum is D. Variables: w, nu, mu.
    """
    require_hard(problem)
    require_size(problem)
    Phi, y, eta = features(problem), problem.y, problem.eta

    w, nu, mu = cp.Variable(Phi.shape[1], "w"), cp.Variable(2, "nu"), cp.Variable(2, "mu")
    m = cp.multiply(1 + eta, nu) - cp.multiply(eta, mu)
    slabs = SlabConstraints(problem, cp.multiply(y, Phi @ w), nu, mu)
    program = cp.Problem(cp.Maximize(cp.sum(m)), [*slabs.constraints, cp.norm(w) <= 1])

    variables = {"w": w, "nu": nu, "mu": mu}
    return Model(program, variables, slabs.multipliers, lambda: centred_hyperplane(w, m))
