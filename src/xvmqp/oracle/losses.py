"""What the soft-margin formulations share: the price of slack, and their multipliers' scale."""

import cvxpy as cp

from xvmqp.arrays import Floats
from xvmqp.problem import Multipliers, Problem


def slack_cost(problem: Problem, xi: cp.Expression, xi_star: cp.Expression) -> cp.Expression:
    """Σ Cᵢ (ξᵢ + ξ*ᵢ) under the hinge loss, and Σ Cᵢ (ξᵢ² + ξ*ᵢ²) under the squared hinge."""
    if problem.hinge:
        return problem.C @ (xi + xi_star)
    return problem.C @ cp.square(xi) + problem.C @ cp.square(xi_star)


def from_unit_margin(problem: Problem, a: Floats, a_star: Floats) -> Multipliers:
    """Put unit-margin multipliers on the scale that `Multipliers` defines.

    The squared hinge is certified on the four simplices, where Σ(a − a*) = 1 and Σa* = ηₖ. Only
    a slab of no width falls short of ηₖ. All its points lie on both faces, so adding the same
    amount to a and a* makes that up and changes nothing else.
    """
    if problem.hinge:
        return Multipliers(a, a_star)
    total = problem.by_point(problem.by_class(a - a_star))
    a, a_star = a / total, a_star / total
    shortfall = (problem.eta - problem.by_class(a_star)) / problem.by_class(a)
    both = problem.by_point(shortfall) * a
    return Multipliers(a + both, a_star + both)
