"""Takes a fit's classifiers through their Newton steps.

From a cold start each first solves *sketches* of its problem, in which K is LLᵀ for ever more of
the factor's columns, and what that misses of the diagonal joins the ridge. Those steps are cheap,
and find nearly every point's piece. The steps on the exact K then have little left to do.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.threads import Threads
from xvmqp.kernels.low_rank import Factor
from xvmqp.xchdm.dual import INNER, OUTER
from xvmqp.xchdm.gram import open_gram
from xvmqp.xchdm.gram.base import Allowance, Combination, Gram, nonzero
from xvmqp.xchdm.gram.products import FactorProducts, Products, RefinedProducts
from xvmqp.xchdm.newton.continuation import Continuation, Operator
from xvmqp.xchdm.newton.factor import factorise, sketches
from xvmqp.xchdm.newton.guide import Guide, LowRank
from xvmqp.xchdm.newton.inverses import Inverse, LowRankInverse
from xvmqp.xchdm.plan import FACTOR_ROOM, Precision
from xvmqp.xchdm.run import Run
from xvmqp.xchdm.state import State

NOISE = 0.25  # the share of the tolerance that float32 kernel values may take


class _Ended(Exception):
    """Leaves the steps of a run that is no longer active, from however deep in them."""


def newton_stage(runs: Sequence[Run], gram: Gram) -> None:
    """Where the steps fail or are cut short, a run is left at the best state that it has had."""
    shared = _Shared(runs, gram)
    if not shared.suits_newton():
        return
    starts = [run.state for run in runs]
    chains = [
        Continuation(run.state, gram.source, run.cold, partial(shared.advance, run, steps=1))
        for run in runs
    ]

    def solve(number: int) -> None:
        # A descent checks that its steps are finite. If it fails, pair steps go on.
        with suppress(_Ended, np.linalg.LinAlgError), np.errstate(all="ignore"):
            _take_newton_steps(runs[number], chains[number], shared)

    try:
        shared.over_runs.map(solve, range(len(runs)))
    finally:
        shared.close()
        unfinished = [
            each for each in zip(runs, starts, chains, strict=True) if not each[0].at_goal
        ]
        _hand_back(unfinished, gram)


def _take_newton_steps(run: Run, chain: Continuation, shared: "_Shared") -> None:
    """Each answer becomes the run's state at once, so that Ctrl-C loses little."""
    gram, plan, start = shared.gram, run.plan, run.state
    inverse = None
    for sketch in shared.sketches if run.cold else ():
        L = FactorProducts(sketch.L, shared.within_run)
        inverse = LowRankInverse(L)
        chain.sketch(Operator(L, inverse.on, sketch.missed), run.tolerance)
        if (mass := start.dual.feasible(chain.point.z)).any():
            projections = L.everywhere(*_alpha(start, mass))
            shared.advance(run, start.moved_to(mass, projections, Precision.GUESS))

    def low_rank() -> LowRank:
        """The finest sketch's inverse, if there was one."""
        L, missed = shared.factor()
        products = FactorProducts(L, shared.within_run)
        return LowRank(inverse or LowRankInverse(products), missed)

    products = shared.products(gram, run, shared.room)
    if chain.pull > 0 or gram.noise(chain.point.z) > NOISE * run.tolerance:
        gram = shared.float64_gram
        if _one_refinement_serves(chain, shared.gram, run.tolerance):
            products = RefinedProducts(products, shared.products(gram, run, room=0))
        else:
            products = shared.products(gram, run, shared.room)
    rank = shared.factor().L.shape[1] if run.cold or plan.own_factor else plan.rank
    guide = Guide(gram, products, low_rank, rank, shared.guide_room)

    def invert(rows: Indices, epsilon: Floats) -> Inverse:
        return guide.invert(rows, epsilon, distrust=chain.pull > 0 and not plan.own_factor)

    for mass, projections in chain.answers(Operator(products, invert), run.tolerance):
        shared.advance(run, start.moved_to(mass, projections, gram.precision))


def _one_refinement_serves(chain: Continuation, gram: Gram, tolerance: float) -> bool:
    """Whether steps on coarse kernel values will do, if fine ones give the depths between descents.

    Mending an error of 1 in the depths moves each z by up to 1/ridge, which brings a new error.
    """
    if chain.pull > 0:
        return False
    return gram.noise(chain.point.z) * gram.noise(1 / chain.dual.ridge) <= NOISE * tolerance


def _hand_back(unfinished: list[tuple[Run, State, Continuation]], gram: Gram) -> None:
    """Give each run the best of its first state, its last answer and its last step's aim.

    The best has the highest dual objective. One product with K finds those that are not known.
    """
    unknown = []
    for run, start, chain in unfinished:
        sketched = run.state.precision == Precision.GUESS
        for z in (chain.aimed, chain.point.z if sketched else None):
            if z is not None and (mass := start.dual.feasible(z)).any():
                unknown.append((run, mass))
    alphas = [_alpha(run.state, mass) for run, mass in unknown]
    products: list[Floats] = list(gram.products(alphas)) if unknown else []
    for run, start, _ in unfinished:
        states = [state for state in (start, run.state) if state.precision > Precision.GUESS]
        for (owner, mass), projections in zip(unknown, products, strict=True):
            if owner is run:
                states.append(start.moved_to(mass, projections, gram.precision))
        run.advance(max(states, key=lambda state: state.value), 0)


def _alpha(state: State, mass: Floats) -> Combination:
    return nonzero(state.dual.y * (mass[INNER] - mass[OUTER]))


class _Shared:
    """What the runs of one stage have in common: the factor, the threads and the memory."""

    def __init__(self, runs: Sequence[Run], gram: Gram) -> None:
        self.gram = gram
        self.sketches: list[Factor] = []
        self._runs = runs
        self._plan = plan = runs[0].plan
        self._factor: Factor | None = None
        self._closed = False
        self._factor_lock, self._advance_lock = threading.Lock(), threading.Lock()

        # The threads take a run each or, where runs are few, a part of each product.
        threads = gram.source.threads
        apart = len(runs) >= threads.count
        self.over_runs = threads if apart else threads.alone()
        self.within_run = threads.alone() if apart else threads
        # Once built, the factor leaves some of its share of the room to the guides.
        factor_room = int(FACTOR_ROOM * plan.memory.room)
        left = max(factor_room - gram.n * plan.most_rank * self._value_bytes, 0)
        self.guide_room = left // self.over_runs.count
        self.room = (plan.memory.room - factor_room) // self.over_runs.count

    def suits_newton(self) -> bool:
        """Builds the factor and the sketches for cold runs, while all the threads are free."""
        if self._plan.own_factor or not any(run.cold for run in self._runs):
            return True
        factor = self.factor(self.gram.source.threads)
        self.sketches = sketches(factor)
        fits = self.gram.n**2 // 2 * self._value_bytes <= self.room
        return self._plan.suits_newton(factor.missed, self.gram.source.diagonal, fits)

    def factor(self, threads: Threads | None = None) -> Factor:
        with self._factor_lock:
            if self._factor is None:
                ridge = np.min([run.state.dual.ridge for run in self._runs], axis=0)
                must_stop = partial(self._must_stop, self._runs[0])
                threads = threads or self.within_run
                self._factor = factorise(self.gram, self._plan, ridge, threads, must_stop)
            return self._factor

    def products(self, gram: Gram, run: Run, room: int) -> Products:
        def check() -> None:
            if self._must_stop(run):
                raise _Ended

        if self._plan.own_factor:
            return FactorProducts(self.factor().L, self.within_run)
        return gram.dense_products(Allowance(room, self.within_run, check))

    @cached_property
    def float64_gram(self) -> Gram:
        if self.gram.precision >= Precision.FLOAT64:
            return self.gram
        return open_gram(self.gram.source, self._plan, Precision.FLOAT64, cached=False)

    def advance(self, run: Run, state: State | None = None, steps: int = 0) -> None:
        """`run.advance` from a thread, which must not touch the run once the stage is closed."""
        self.gram.source.threads.heed_cancel()
        with self._advance_lock:
            if not self._closed:
                run.advance(state or run.state, steps)
        if self._closed or not run.active:
            raise _Ended

    def close(self) -> None:
        with self._advance_lock:
            self._closed = True

    def _must_stop(self, run: Run) -> bool:
        return self._closed or run.out_of_time

    @property
    def _value_bytes(self) -> int:
        return 4 if self.gram.precision < Precision.FLOAT64 else 8
