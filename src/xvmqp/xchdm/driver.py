"""The outer loop: rounds of steps for all the classifiers of a fit, until each may stop."""

import warnings
from collections.abc import Sequence
from functools import partial

from sklearn.exceptions import ConvergenceWarning

from xvmqp._runtime.threads import start_threads
from xvmqp.kernels.definite import check_definite
from xvmqp.problem import Multipliers, NotSeparableError, Problem
from xvmqp.solution import Solution
from xvmqp.xchdm.audit import audited
from xvmqp.xchdm.chunks import chunked
from xvmqp.xchdm.gram import open_gram
from xvmqp.xchdm.gram.base import Gram, nonzero
from xvmqp.xchdm.newton.route import take_newton_steps
from xvmqp.xchdm.newton.timing import newton_first
from xvmqp.xchdm.resources import Resources
from xvmqp.xchdm.run import Run
from xvmqp.xchdm.stopping import StoppingRule
from xvmqp.xchdm.track import Track


def solve(problem: Problem, *, ratio: float = 0.999, stop: str = "ratio") -> Solution:
    """Solve one problem with the compiled solver.

    Parameters
    ----------
    problem : Problem
        Of any size, kernel and loss.
    ratio : float, default 0.999
        Stop at this duality ratio.
    stop : {"ratio", "hybrid"}, default "ratio"
        "hybrid" also stops as soon as the plain margin reaches the dual margin.

    Returns
    -------
    Solution
        Its ``status`` is "converged", or else "stalled" or "imprecise", with a warning.

    Raises
    ------
    NotSeparableError
        If the extrapolated hulls overlap, or are too close for float64.

    Examples
    --------
    >>> from xvmqp import Problem, xchdm
    >>> problem = Problem([[-4], [-1], [2], [3]], [-1, -1, 1, 1], eta=0.5)
    >>> xchdm.solve(problem).certificate.margin
    1.0
    """
    rule = StoppingRule(ratio, stop)
    if stop == "hybrid" and problem.hinge:
        raise ValueError("stop='hybrid' needs a hard margin or loss='squared_hinge'.")
    check_definite(problem.kernel, problem.X)
    with start_threads(-1, problem.n**2) as threads:
        [[solution]] = solve_audited([problem], [None], [rule], Resources(threads))
    if solution.status == "interrupted":
        raise KeyboardInterrupt
    if inseparable(problem, solution):
        raise NotSeparableError("The extrapolated hulls overlap, or are too close for float64.")
    if solution.status == "imprecise":
        message = "The kernel values are too imprecise to certify this answer. Scale the features."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    elif solution.status != "converged":
        reached = solution.certificate.ratio
        message = f"XCHDM stalled at duality ratio {reached:.10g}: the problem is ill-conditioned."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return solution


def solve_together(
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    rules: Sequence[StoppingRule],
    resources: Resources,
) -> list[list[Solution]]:
    """Solve problems that share their points; returns one solution for each problem and rule."""
    gram, tracks, found = _begin(problems, starts, rules, resources)
    try:
        while tracks := [track for track in tracks if not track.finished]:
            for track in [track for track in tracks if track.pending and not track.newton_due]:
                tracks += track.check()
            if resources.threads.cancelled.is_set():
                raise KeyboardInterrupt
            if gram.single_precision and any(track.needs_double_precision for track in tracks):
                gram.use_double_precision()
                _refresh(gram, tracks)
                _forget_projections(tracks)
            elif stepping := [track for track in tracks if track.pending and not track.newton_due]:
                limits = [track.aim() for track in stepping]
                take_round([track.run for track in stepping], limits, resources)
            elif due := [track for track in tracks if track.newton_due]:
                _hand_over(due, resources)
            else:
                _certify(gram, tracks)
    except KeyboardInterrupt:
        for track in tracks:
            track.give_up("interrupted")
    return [[solutions[rule] for rule in rules] for solutions in found]


# The whole solver, from the outside in.
solve_audited = partial(audited, partial(chunked, solve_together))


def take_round(runs: Sequence[Run], limits: Sequence[int], resources: Resources) -> None:
    """Each run steps on its own; then one pass over the kernel rows updates all their depths."""
    proposals = resources.threads.map(lambda i: runs[i].propose(limits[i]), range(len(runs)))
    changes = [run.change(proposal) for run, proposal in zip(runs, proposals, strict=True)]
    products = runs[0].gram.products(changes)
    for run, proposal, product in zip(runs, proposals, products, strict=True):
        run.accept(proposal, product)


def certify_together(
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    rules: Sequence[StoppingRule],
    resources: Resources,
) -> list[list[Solution]]:
    """Like `solve_together`, but the starts themselves are the solutions."""
    _, tracks, found = _begin(problems, starts, rules, resources)
    for track in tracks:
        track.give_up("max_iter")
    return [[solutions[rule] for rule in rules] for solutions in found]


def inseparable(problem: Problem, solution: Solution) -> bool:
    """Whether a run has shown that there is no margin, or none that float64 can find."""
    hopeless = solution.status == "stalled" and not solution.certificate.ratio > 0
    return solution.status == "collapsed" or (hopeless and not problem.hinge)


def _begin(
    problems: Sequence[Problem],
    starts: Sequence[Multipliers | None],
    rules: Sequence[StoppingRule],
    resources: Resources,
) -> tuple[Gram, list[Track], list[dict[StoppingRule, Solution]]]:
    """A track for each problem and kind of stop, and for each problem where its solutions go."""
    gram = open_gram(problems[0].kernel, problems[0].X, resources.threads, resources.cache_size)
    tracks = []
    found: list[dict[StoppingRule, Solution]] = [{} for _ in problems]
    at_once = newton_first(gram, problems, resources.budget)
    for number, (problem, start) in enumerate(zip(problems, starts, strict=True)):
        report = partial(resources.report, number)
        for stop in dict.fromkeys(rule.stop for rule in rules):
            own = [rule for rule in rules if rule.stop == stop]
            tracks.append(Track(gram, problem, start, own, resources.budget, report))
            tracks[-1].solutions = found[number]
            tracks[-1].newton_first = at_once[number]
    _refresh(gram, tracks)
    return gram, tracks, found


def _hand_over(tracks: Sequence[Track], resources: Resources) -> None:
    """Newton steps for these tracks, which then go on from the best point that was reached."""
    attempts = [track.hand_over() for track in tracks]
    try:
        take_newton_steps(attempts, resources)
    finally:
        for track, attempt in zip(tracks, attempts, strict=True):
            track.take_back(attempt)


def _refresh(gram: Gram, tracks: Sequence[Track]) -> None:
    """Replace the running depths, which gather rounding errors, by those of Kα itself."""
    products = gram.products([nonzero(track.run.alpha) for track in tracks])
    for track, product in zip(tracks, products, strict=True):
        track.run.refresh(product)


def _forget_projections(tracks: Sequence[Track]) -> None:
    for track in tracks:
        track.stops = {rule: stop._replace(projections=None) for rule, stop in track.stops.items()}


def _certify(gram: Gram, tracks: Sequence[Track]) -> None:
    """Recompute every stop from its multipliers. A run goes on if that undoes its stop."""
    stale = []
    for track in tracks:
        for rule, stop in list(track.stops.items()):
            if stop.projections is None:
                stale.append((track, rule, nonzero(stop.multipliers.alpha(track.problem))))
            else:
                track.certify(rule, stop.projections)
    if stale:
        products = gram.products([alpha for _, _, alpha in stale])
        for (track, rule, _), product in zip(stale, products, strict=True):
            track.certify(rule, product)
    if resumed := [track for track in tracks if track.pending]:
        _refresh(gram, resumed)
