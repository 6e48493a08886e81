"""The XVM written out in CVXPY, one formulation a file. It is slow, and made to be believed.

`solve(problem)` gives a certified solution. Each formulation, such as `pairwise(problem)`, gives
a `Model` to read, or to solve with constraints of your own.
"""

from xvmqp.oracle.certified import Solution, solve
from xvmqp.oracle.double_constraint import double_constraint
from xvmqp.oracle.double_constraint_qp import double_constraint_qp
from xvmqp.oracle.dual import dual
from xvmqp.oracle.feature_space import features, gram
from xvmqp.oracle.model import MAX_POINTS, Model, OracleError
from xvmqp.oracle.pairwise import pairwise
from xvmqp.oracle.separability import largest_eta
from xvmqp.oracle.soft_dual import soft_dual
from xvmqp.oracle.soft_pairwise import soft_pairwise
from xvmqp.oracle.soft_primal import soft_primal

__all__ = [
    "MAX_POINTS",
    "Model",
    "OracleError",
    "Solution",
    "double_constraint",
    "double_constraint_qp",
    "dual",
    "features",
    "gram",
    "largest_eta",
    "pairwise",
    "soft_dual",
    "soft_pairwise",
    "soft_primal",
    "solve",
]
