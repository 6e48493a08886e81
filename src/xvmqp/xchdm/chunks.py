"""A very large problem, solved on *chunks*: its support vectors, and the points nearest to them.

Pair steps return to each support vector many times. Once those rows of K outgrow the cache, they
are computed again at each visit. A chunk's rows are short enough to be kept, and all the points
are then looked at only in a few *passes*. Each pass gives the whole problem's certificate and, if
that falls short, the next chunk. The first pass starts from the solution for a sample.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xvmqp._runtime.arrays import Indices, Matrix
from xvmqp._runtime.progress import report_nothing
from xvmqp.problem import Multipliers, Problem
from xvmqp.solution import Solution
from xvmqp.xchdm.audit import Solver, heed_ctrl_c, interrupted
from xvmqp.xchdm.gram.cache import values_are_dear
from xvmqp.xchdm.gram.room import MOST_AUTOMATIC
from xvmqp.xchdm.history import joined
from xvmqp.xchdm.resources import Resources
from xvmqp.xchdm.stopping import Budget, StoppingRule

# When chunks pay. Nothing here follows `cache_size`, which is to change only the speed.
FEWEST_POINTS = 100_000  # with fewer, a sparse solution's rows nearly fit the automatic cache
FEWEST_BYTES = 2 * MOST_AUTOMATIC  # of those rows, as judged by a sample, which about doubles them
MOST_SUPPORT = 0.25  # of the sample; beyond this a chunk would hold most of the points

SAMPLED = 1 / 8  # of the points, which cost a small part of the fit even if it goes on without them
ROUGH = StoppingRule(0.9)  # for the sample and the first chunk, whose answers will not stand
SPARE = 1.25  # a chunk's points over those that reach a face, since the faces will move
FEWEST_OF_A_KIND = 256  # so that a rare class, or a face that has no mass yet, is still seen
MOST_CHUNKS = 6  # two or three are usual; after these, steps go on among all the points


def chunked(
    solve: Solver,
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    rules: Sequence[StoppingRule],
    resources: Resources,
) -> list[list[Solution]]:
    """What `solve` returns, by way of chunks where they pay. An early stop keeps its own path."""
    early = [rule for rule in rules if rule.early]
    seeds = _seeds(solve, problems, starts, resources) if len(early) < len(rules) else None
    if seeds is None:
        return solve(problems, starts, rules, resources)

    found: dict[StoppingRule, Sequence[Solution]] = {}
    for rule in rules:
        if rule in found:
            continue
        if rule.early:
            solved = solve(problems, starts, early, resources)
            found |= zip(early, zip(*solved, strict=True), strict=True)
        else:
            first_rule = rule if all(starts) else ROUGH
            found[rule] = _Chunking(solve, problems, seeds, resources).follow(first_rule, rule)
        if interrupted([found[rule]]):
            found = dict.fromkeys(rules, found[rule]) | found
    return [[found[rule][number] for rule in rules] for number in range(len(problems))]


class _Chunking:
    """Takes problems on the same points to one stopping rule. They share the passes."""

    def __init__(
        self,
        solve: Solver,
        problems: Sequence[Problem],
        seeds: Sequence[Multipliers],
        resources: Resources,
    ) -> None:
        self._solve = solve
        self._problems = problems
        self._resources = resources
        self._multipliers = list(seeds)
        self._steps = [0] * len(problems)
        self._solutions: dict[int, Solution] = {}  # of the whole problems, at their last pass

    def follow(self, first_rule: StoppingRule, rule: StoppingRule) -> list[Solution]:
        """After Ctrl-C, what the last pass found."""
        numbers = range(len(self._problems))
        try:
            self._pass(numbers, rule)
            gaining = self._short(numbers)
            for count in range(MOST_CHUNKS):
                goal = rule if count else first_rule
                moved = [number for number in gaining if self._solve_chunk(number, goal)]
                self._pass(moved, rule)
                gaining = self._short(moved)
            self._solve_whole(self._short(numbers), rule, self._resources)
        except KeyboardInterrupt:
            if not self._solutions:
                raise
            return [replace(self._solutions[number], status="interrupted") for number in numbers]
        return [self._solutions[number] for number in numbers]

    def _short(self, numbers: Sequence[int]) -> list[int]:
        """Those that their last pass left short of the rule."""
        return [number for number in numbers if self._solutions[number].status == "max_iter"]

    def _pass(self, numbers: Sequence[int], rule: StoppingRule) -> None:
        """A solve that may take no step. It reads each row once, and so needs no cache."""
        no_steps = replace(self._resources, budget=Budget(max_iter=0), cache_size=0)
        self._solve_whole(numbers, rule, no_steps)

    def _solve_whole(self, numbers: Sequence[int], rule: StoppingRule, given: Resources) -> None:
        def report(position: int, steps: int, ratio: float) -> None:
            number = numbers[position]
            given.report(number, self._steps[number] + steps, ratio)

        if not numbers:
            return
        problems = [self._problems[number] for number in numbers]
        starts = [self._multipliers[number] for number in numbers]
        solved = self._solve(problems, starts, [rule], replace(given, report=report))
        for number, [solution] in zip(numbers, solved, strict=True):
            self._record(number, solution)
        heed_ctrl_c(solved)

    def _record(self, number: int, solution: Solution) -> None:
        """With the steps and the readings of all that went before."""
        earlier = self._solutions.get(number)
        history = solution.history
        if earlier is not None:
            history = joined(earlier.history, history, between=self._steps[number] - earlier.steps)
        self._steps[number] += solution.steps
        self._solutions[number] = replace(solution, steps=self._steps[number], history=history)

    def _solve_chunk(self, number: int, rule: StoppingRule) -> bool:
        """Whether the multipliers have moved, and not to a stall that a next chunk would repeat."""
        problem, last = self._problems[number], self._solutions[number]

        def report(_: int, steps: int, __: float) -> None:
            self._resources.report(number, last.steps + steps, last.certificate.ratio)

        rows = _chunk(problem, last)
        start = Multipliers(last.multipliers.inner[rows], last.multipliers.outer[rows])
        part = _part(problem, rows, problem.X[rows])
        solved = self._solve([part], [start], [rule], replace(self._resources, report=report))
        heed_ctrl_c(solved)
        [[solution]] = solved
        self._multipliers[number] = _spread(solution.multipliers, rows, problem.n)
        self._steps[number] += solution.steps
        return solution.steps > 0 and solution.status != "stalled"


def _seeds(
    solve: Solver,
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    resources: Resources,
) -> list[Multipliers] | None:
    """Multipliers for the first pass, or None where chunks would not pay."""
    n, kernel = problems[0].n, problems[0].kernel
    dear = kernel.name in ("poly", "rbf") and values_are_dear(kernel, problems[0].X)
    limited = resources.budget != Budget()  # when cut short, plain pair steps leave a better model
    if n < FEWEST_POINTS or not dear or limited:
        return None
    seeds = [start for start in starts if start is not None]
    seen = n
    if len(seeds) < len(starts):
        rows = _sample(problems)
        seeds = _solve_sample(solve, problems, rows, resources)
        seen = len(rows)
    support = np.array([seed.inner + seed.outer > 0 for seed in seeds])
    row_bytes = n * np.dtype(np.float32).itemsize
    wanted_rows = n * support.any(axis=0).sum() / seen
    few_vectors = support.sum(axis=1).mean() <= MOST_SUPPORT * seen
    return seeds if few_vectors and wanted_rows * row_bytes >= FEWEST_BYTES else None


def _sample(problems: Sequence[Problem]) -> Indices:
    n = problems[0].n
    chosen = np.random.default_rng(0).random(n) < SAMPLED
    for problem in problems:
        for members in problem.classes:
            chosen[members[:FEWEST_OF_A_KIND]] = True
    return np.flatnonzero(chosen)


def _solve_sample(
    solve: Solver, problems: Sequence[Problem], rows: Indices, resources: Resources
) -> list[Multipliers]:
    X = problems[0].X[rows]
    parts = [_part(problem, rows, X) for problem in problems]
    solved = solve(parts, [None] * len(parts), [ROUGH], replace(resources, report=report_nothing))
    heed_ctrl_c(solved)
    return [_spread(solution.multipliers, rows, problems[0].n) for [solution] in solved]


def _chunk(problem: Problem, solution: Solution) -> Indices:
    """At each face, the points that reach as far out as any with mass there, and some to spare."""
    depths = problem.y * solution.scores
    inner, outer = solution.multipliers.inner, solution.multipliers.outer
    chosen = np.zeros(problem.n, bool)
    for members in problem.classes:
        for inward, mass in ((depths[members], inner[members]), (-depths[members], outer[members])):
            face = inward[mass > 0].max(initial=-np.inf)
            count = FEWEST_OF_A_KIND + int(SPARE * np.count_nonzero(inward <= face))
            chosen[members[np.argsort(inward, kind="stable")[:count]]] = True
    return np.flatnonzero(chosen)


def _part(problem: Problem, rows: Indices, X: Matrix) -> Problem:
    """The problem on some of its rows, whose points are X."""
    return Problem(
        X,
        problem.y[rows],
        eta=problem.eta,
        kernel=problem.kernel,
        C=problem.C[rows],
        loss=problem.loss,
        slab_width=problem.slab_width,
        check_input=False,
    )


def _spread(part: Multipliers, rows: Indices, n: int) -> Multipliers:
    """A part's multipliers are feasible for the whole, with zeros at the other points."""
    mass = np.zeros((2, n))
    mass[:, rows] = part.inner, part.outer
    return Multipliers(*mass)
