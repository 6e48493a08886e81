"""Holds a solver's final scores against plain float64 kernel values.

A run's certificate comes from the same fast kernel values as its steps, so it cannot see their
errors. The audit computes a few rows' scores again, by `Kernel.__call__` alone, and asks how far
the duality ratio would move if every row erred as those do.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from xvmqp._runtime.arrays import Floats, Indices, Matrix
from xvmqp._runtime.threads import Threads
from xvmqp.certificate import certify_projections
from xvmqp.kernels import Kernel
from xvmqp.kernels.plain import squared_norms
from xvmqp.kernels.points import middle
from xvmqp.problem import Multipliers, Problem
from xvmqp.solution import Solution
from xvmqp.xchdm.history import joined
from xvmqp.xchdm.resources import Resources
from xvmqp.xchdm.stopping import StoppingRule

# From problems on the same points, a start for each, and stopping rules, to a solution for each
# problem and rule. A problem that is refused as inseparable has none.
Solver: TypeAlias = Callable[
    [Sequence[Problem], Sequence[Multipliers | None], Sequence[StoppingRule], Resources],
    list[list[Solution]],
]

# A ratio stands if errors move it by no more than this share of its rule's gap, 1 − ratio. The
# ceiling keeps an early stop's ratio true to three decimals. Below the floor no score would change.
GAP_SHARE = 0.5
LEAST_SHIFT = 1e-6
MOST_SHIFT = 1e-3

# A fit computes some hundreds of kernel rows at the least, and in a large one thousands.
POINTS_FOR_A_SAMPLE = 500
FEWEST_SAMPLES = 4
MOST_SAMPLES = 32
NUMBERS_AT_ONCE = 2**18  # features or kernel values in a strip, which stays in the fast caches


def interrupted(solved: Sequence[Sequence[Solution]]) -> bool:
    """A `Solver` answers Ctrl-C with what it has reached, so that its caller can keep that."""
    return any(solution.status == "interrupted" for each in solved for solution in each)


def heed_ctrl_c(solved: Sequence[Sequence[Solution]]) -> None:
    if interrupted(solved):
        raise KeyboardInterrupt


def audited(
    solve: Solver,
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    rules: Sequence[StoppingRule],
    resources: Resources,
) -> list[list[Solution]]:
    """What `solve` returns, once borne out.

    A solution that fails goes on with plain kernel values. One that fails again, or has no more
    precise values to go on with, gets the status "imprecise".
    """
    solved = solve(problems, starts, rules, resources)
    if interrupted(solved):
        return solved
    try:
        for number, rule in enumerate(rules):
            column = [solutions[number] for solutions in solved]
            doubted = _doubted(problems, column, rule, resources.threads)
            for at in doubted:
                solved[at][number] = replace(column[at], status="imprecise")
            if doubted and problems[0].kernel.name in ("poly", "rbf"):
                again = _go_on_plainly(solve, problems, column, doubted, rule, resources)
                for at, solution in zip(doubted, again, strict=True):
                    solved[at][number] = solution
    except KeyboardInterrupt:
        return [[replace(solution, status="interrupted") for solution in each] for each in solved]
    return solved


def _go_on_plainly(
    solve: Solver,
    problems: Sequence[Problem],
    solutions: Sequence[Solution],
    doubted: list[int],
    rule: StoppingRule,
    resources: Resources,
) -> list[Solution]:
    """The solver has no fast form for a callable, so it gets the plain kernel as one."""
    plain = [copy(problems[at]) for at in doubted]
    for problem in plain:
        problem.kernel = Kernel(problem.kernel.__call__)

    def report(position: int, steps: int, ratio: float) -> None:
        at = doubted[position]
        resources.report(at, solutions[at].steps + steps, ratio)

    budget = resources.budget.after(max(solutions[at].steps for at in doubted))
    starts = [solutions[at].multipliers for at in doubted]
    solved = solve(plain, starts, [rule], replace(resources, budget=budget, report=report))
    heed_ctrl_c(solved)
    later = [solution for [solution] in solved]
    for position in _doubted(plain, later, rule, resources.threads):
        later[position] = replace(later[position], status="imprecise")
    return [
        replace(
            solution,
            problem=problems[at],
            steps=solutions[at].steps + solution.steps,
            history=joined(solutions[at].history, solution.history),
        )
        for at, solution in zip(doubted, later, strict=True)
    ]


def _doubted(
    problems: Sequence[Problem], solutions: Sequence[Solution], rule: StoppingRule, threads: Threads
) -> list[int]:
    """The positions of the solutions that claim to meet the rule, and may not."""
    claims = [at for at, solution in enumerate(solutions) if solution.status == "converged"]
    if not claims:
        return []
    rows = _rows_to_check(problems[0].X, [(problems[at], solutions[at]) for at in claims])
    alphas = np.array([solutions[at].multipliers.alpha(problems[at]) for at in claims])
    projections = _plain_projections(problems[0].kernel, problems[0].X, alphas, rows, threads)
    allowed = min(max(GAP_SHARE * (1 - rule.ratio), LEAST_SHIFT), MOST_SHIFT)
    return [
        at
        for at, plain in zip(claims, projections, strict=True)
        if not _ratio_stands(problems[at], solutions[at], rows, plain, allowed)
    ]


def _ratio_stands(
    problem: Problem, solution: Solution, rows: Indices, plain: Floats, allowed: float
) -> bool:
    """Whether the ratio moves by no more than is allowed, given the `plain` Kα of some rows."""
    proof, scores = solution.certificate, solution.scores
    # Rounding grows with a score, so each error is taken as a share of one margin plus its score.
    errors = (proof.scale * plain + solution.b - scores[rows]) / (1 + np.abs(scores[rows]))
    everywhere = np.resize(errors, problem.n)
    everywhere[rows] = errors
    changes = everywhere * (1 + np.abs(scores))

    # A score enters the ratio through ‖w‖², the faces of the slabs and, if there is any, its slack.
    leverage = 4 * (1 + 2 * problem.eta.max())
    if problem.hinge:
        leverage *= 1 + problem.C.sum() / proof.primal_objective
    if leverage * np.abs(changes).max() <= allowed:  # which is quicker than a certificate
        return True
    projections = (scores + changes - solution.b) / proof.scale
    moved = certify_projections(problem, solution.multipliers, projections)
    return abs(moved.ratio - proof.ratio) <= allowed * max(1, abs(proof.ratio))


def _rows_to_check(X: Matrix, solved: Sequence[tuple[Problem, Solution]]) -> Indices:
    """Rows from all over, the most outlying, and those with each class's extreme scores."""
    n = X.shape[0]
    count = min(max(n // POINTS_FOR_A_SAMPLE, FEWEST_SAMPLES), MOST_SAMPLES)
    extremes = [
        members[extreme(solution.scores[members])]
        for problem, solution in solved[:: 1 + len(solved) // count]
        for members in problem.classes
        for extreme in (np.argmin, np.argmax)
    ]
    if solved[0][0].kernel.built_in:
        distances = _distances_from_the_middle(X)
        extremes += [distances.argmax(), distances.argmin()]
    # The step is irrational, so that rows which repeat a pattern are not all met at one place.
    golden = (np.sqrt(5) - 1) / 2
    sample = (np.arange(1, count + 1) * golden % 1 * n).astype(np.intp)
    return np.union1d(sample, extremes)


def _distances_from_the_middle(X: Matrix) -> Floats:
    """Squared, and rough. A sparse matrix has its middle at zero."""
    if sparse.issparse(X):
        return squared_norms(X)
    origin = middle(X).astype(X.dtype)
    count = 1 + NUMBERS_AT_ONCE // X.shape[1]
    strips = (X[start : start + count] - origin for start in range(0, len(X), count))
    return np.concatenate([np.einsum("ij,ij->i", strip, strip) for strip in strips])


def _plain_projections(
    kernel: Kernel, X: Matrix, alphas: Floats, rows: Indices, threads: Threads
) -> Floats:
    """(Kα)[rows], with a row for each α."""
    support = np.flatnonzero(alphas.any(axis=0))
    checked = X[rows]
    width = X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1]
    count = 1 + NUMBERS_AT_ONCE // max(width, len(rows))

    def part(start: int) -> Floats:
        strip = support[start : start + count]
        if kernel.name == "precomputed":
            return alphas[:, strip] @ X[np.ix_(strip, rows)]
        return alphas[:, strip] @ kernel(X[strip], checked)

    return sum(threads.map(part, range(0, len(support), count)), np.zeros((len(alphas), len(rows))))
