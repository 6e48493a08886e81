"""Each route that XCHDM takes on large problems, forced on one that is small enough for the oracle.

A route is the plan that the problem would get, with a few of its fields changed.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from xvmqp.kernels import Kernel
from xvmqp.problem import Problem
from xvmqp.solution import Solution
from xvmqp.xchdm.plan import Memory, Plan, Precision, Shape, choose_plan
from xvmqp.xchdm.stopping import StoppingRule

POINTS = 240
FINE = 1 - 1e-9
FLOAT32_RATIO = 0.999  # a higher one would move on to float64
REFINED_RATIO = 1 - 1e-5  # which at a high C needs float64 depths between the descents
ROWS = {"storage": "rows", "working_set": 32}
FIXED16 = ROWS | {"precisions": (Precision.FIXED16,)}
FLOAT32 = ROWS | {"precisions": (Precision.FLOAT32,)}
FLOAT64 = ROWS | {"precisions": (Precision.FLOAT64,)}
SMALL_CACHE = {"memory": Memory(room=20_000)}  # bytes: a few rows, so that most are evicted
LOW_RANK = {"rank": 16, "most_rank": 16}  # so that conjugate gradients have work to do
NO_FACTOR = {"storage": "linear", "own_factor": False, "rank": 0, "most_rank": 0}


@dataclass(frozen=True)
class Route:
    """`stages` are the kinds and precisions, in order, that show that the route was taken."""

    name: str
    problem: Problem
    ratio: float
    method: str
    stages: tuple[str, ...]
    changes: dict[str, Any] = field(default_factory=dict)

    def solve(self) -> Solution:
        """Raises RuntimeError if the solver left the route, as it does to repair a fault."""
        from xvmqp.xchdm.loop import heed_ctrl_c, solve_together  # only now, since they load Numba
        from xvmqp.xchdm.resources import Resources

        def planner(shape: Shape, rule: StoppingRule, method: str, memory: Memory) -> Plan:
            return choose_plan(shape, rule, method, memory)._replace(**self.changes)

        rules, resources = [StoppingRule(self.ratio)], Resources(method=self.method)
        solved = solve_together([self.problem], [None], rules, resources, planner)
        heed_ctrl_c(solved)
        [[solution]] = solved
        taken = tuple(f"{kind} {precision}" for _, kind, precision in solution.stages)
        if taken != self.stages:
            raise RuntimeError(f"it took {', '.join(taken)} in place of {', '.join(self.stages)}")
        return solution


def _clouds(features: int, gap: float, **model: Any) -> Problem:
    """Two Gaussian classes whose centres are `gap` apart, in a shuffled order."""
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], POINTS)
    X = rng.normal(size=(POINTS, features))
    X[:, 0] += y * gap / 2
    return Problem(X, y, **model)


def _images(**model: Any) -> Problem:
    """Rows of bytes that are mostly zero, scaled to unit length as MNIST's are."""
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], POINTS)
    inked = rng.random((POINTS, 64)) < 0.2 + 0.1 * np.outer(y, np.linspace(-1, 1, 64))
    X = inked * rng.integers(1, 256, inked.shape)
    return Problem(X / np.linalg.norm(X, axis=1, keepdims=True), y, **model)


def _routes() -> list[Route]:
    rbf, quartic = Kernel("rbf", gamma=0.2), Kernel("poly", degree=4)
    eta = (0.02, 0.3)  # so that one slab is open and one is closed
    soft = _clouds(5, gap=2, kernel=rbf, eta=eta, C=3)
    dear = _clouds(5, gap=2, kernel=rbf, eta=eta, C=300)
    hinge = _clouds(5, gap=2, kernel=rbf, eta=eta, C=3, loss="hinge")
    svm = _clouds(5, gap=2, kernel=rbf, C=3, loss="hinge")
    hard = _clouds(3, gap=7, kernel=rbf, eta=0.02)
    linear = _clouds(5, gap=2, eta=eta, C=3)
    images = _images(kernel=quartic, eta=1)
    texts = Problem(sparse.csr_array(images.X), images.y, eta=eta, C=3)

    pairs16, pairs32, pairs64 = ("pairs fixed16",), ("pairs float32",), ("pairs float64",)
    newton32, newton64 = ("newton float32",), ("newton float64",)
    chunks = FLOAT64 | {"first_stage": "chunks", "chunk_support": (0, 1)}
    both = ROWS | {"precisions": (Precision.FLOAT32, Precision.FLOAT64)}
    impatient = {"patience": 0, "head_start": 50}
    return [
        Route("working sets", soft, FINE, "pairs", pairs64, FLOAT64),
        Route("working sets, hinge", hinge, FINE, "pairs", pairs64, FLOAT64),
        Route("working sets, plain SVM", svm, FINE, "pairs", pairs64, FLOAT64),
        Route("working sets, linear", linear, FINE, "pairs", pairs64, ROWS | {"storage": "linear"}),
        Route("cache with evictions", soft, FINE, "pairs", pairs64, FLOAT64 | SMALL_CACHE),
        Route("float32", soft, FLOAT32_RATIO, "pairs", pairs32, FLOAT32),
        Route("float32, then float64", soft, FINE, "pairs", pairs32 + pairs64, both),
        Route("byte products", images, FLOAT32_RATIO, "pairs", pairs32, FLOAT32),
        Route("byte products, early stop", images, 0.5, "pairs", pairs32, FLOAT32 | SMALL_CACHE),
        Route("16-bit cache", soft, FLOAT32_RATIO, "pairs", pairs16, FIXED16),
        Route("16-bit cache, early stop", images, 0.5, "pairs", pairs16, FIXED16 | SMALL_CACHE),
        Route("chunks", hard, FINE, "pairs", ("chunks float64",), chunks),
        Route("Newton, whole matrix", soft, FINE, "newton", newton64),
        Route("Newton, after pair steps", soft, FINE, "auto", pairs64 + newton64, impatient),
        Route("Newton, low-rank guide", soft, FINE, "newton", newton64, FLOAT64 | LOW_RANK),
        Route("Newton, small cache", soft, FINE, "newton", newton64, FLOAT64 | SMALL_CACHE),
        Route("Newton, float32", soft, FLOAT32_RATIO, "newton", newton32, FLOAT32),
        Route("Newton, float32 refined", dear, REFINED_RATIO, "newton", newton32, FLOAT32),
        Route("Newton, hinge", hinge, FINE, "newton", newton64, FLOAT64),
        Route("Newton, hard margin", hard, FINE, "newton", newton64, FLOAT64),
        Route("Newton, linear", linear, FINE, "newton", newton64),
        Route("Newton, sparse", texts, FINE, "newton", newton64, NO_FACTOR),
    ]


ROUTES = _routes()
