"""Newton steps to the minimum of one piecewise quadratic primal.

A step assumes that every point stays on its piece of the loss, solves for the minimum of that
quadratic, and searches the line towards it. When no point changes its piece, that is the optimum.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices, Mask
from xvmqp.xchdm.dual import BALANCED, INNER, OUTER, UnitMarginDual
from xvmqp.xchdm.newton import primal
from xvmqp.xchdm.newton.inverses import Inverse
from xvmqp.xchdm.newton.primal import INNER_CAPPED, INNER_FREE, Iterate, Loss
from xvmqp.xchdm.newton.systems import Equations

MOST_STEPS = 60  # several times what sound problems take
FIRST_ACCURACY = 0.03  # of a slab's width or a unit, for equations whose pieces are a guess
FORCING = 0.03  # later equations are solved to this share of the last step's error
SHARPER = 0.1  # and to this share again after a step that led nowhere
NEAR = 3  # a step whose error is within this many times its accuracy has the right pieces
LOOSE_ENDS = 0.1  # the share that a rough descent may leave unsettled; the next moves as many
LONG_STEP = 0.5  # a shorter one moves few points without showing that they have settled
OPEN_SLABS = ((True, True), (True, False), (False, True), (False, False))


@dataclass
class Descent:
    """The steps on one primal, from `point`, with each row on the piece that `pieces` gives it."""

    dual: UnitMarginDual
    loss: Loss
    times_K: Callable[[Floats], Floats]
    invert: Callable[[Indices, Floats], Inverse]  # K + ε, given the rows and their ε
    point: Iterate
    pieces: Indices
    rough: bool = False  # whether it may end with some points still changing their piece
    trial: Iterate = field(init=False)  # the last step's aim

    def minimise(self, tolerance: float, on_trust: bool, count_step: Callable[[], None]) -> bool:
        """Find the depths to `tolerance`, and return whether that succeeded.

        A first step that is taken `on_trust` goes the whole way, as `point` may be far from
        where `pieces` says.
        """
        loss = self.loss
        thinnest = self.point.t[self.point.t > 0].min(initial=1.0)
        accuracy = max(tolerance, FIRST_ACCURACY * thinnest)
        stuck = False
        for _ in range(MOST_STEPS):
            trial, residual = self._aim(accuracy)
            if not np.isfinite(trial.projections).all():
                return False
            self.trial = trial
            revised, error = primal.revise_pieces(loss, trial, self.pieces, tolerance)
            length = longest = self._longest(trial)
            if not on_trust and error > NEAR * max(residual, tolerance):
                length = primal.best_length(loss, self.point, trial, longest)

            done = False
            before = self.pieces
            if length == 1 or on_trust:
                done = max(error, residual) <= tolerance and longest == 1
                done = done and self._is_feasible(trial, revised)
                self.point = trial._replace(t=np.maximum(trial.t, 0))
                self.pieces = revised
            else:
                moved = self.point.towards(trial, length)
                closed = moved.t <= BALANCED * self.point.t  # by the step that `longest` allows
                self.point = moved._replace(t=np.where(closed, 0.0, moved.t))
                self.pieces = primal.pieces_at(loss, self.point)
            count_step()
            changed = np.count_nonzero(before != self.pieces)
            if (
                self.rough
                and length > LONG_STEP
                and changed <= LOOSE_ENDS * np.count_nonzero(before)
            ):
                return True
            if done or (length == 0 and stuck and residual <= tolerance):
                return done
            stuck = length == 0
            on_trust = False
            accuracy = max(tolerance, min(accuracy, FORCING * error)) * (SHARPER if stuck else 1)
        return False

    def _aim(self, accuracy: float) -> tuple[Iterate, float]:
        """The minimum of the quadratic that the pieces define, and the residual that it leaves.

        A capped point has z = ±cap, and one inside its slab z = 0. A free one lies εz beyond its
        face. Besides, Σα = 0, and g = 0 in each class whose slab is open.
        """
        loss, point, y = self.loss, self.point, self.loss.y
        side = np.sign(self.pieces)
        free = np.flatnonzero(np.abs(self.pieces) == INNER_FREE)
        z = np.where(np.abs(self.pieces) == INNER_CAPPED, np.copysign(loss.cap, side), 0.0)
        z[free] = point.z[free]
        projections = point.projections
        if (z != point.z).any():
            projections = projections + self.times_K(y * (z - point.z))

        rate = loss.eta + (side < 0)  # at which a point's face moves with t
        E = np.array([np.ones(len(y)), y * rate * (y < 0), y * rate * (y > 0)])
        face = np.where(side < 0, loss.outer, loss.inner) + rate * np.where(y < 0, *point.t)
        r = y * (face - loss.epsilon * z) - projections - point.b
        epsilon = loss.epsilon[free]
        inverse = self.invert(free, epsilon)
        equations = Equations(len(y), free, epsilon, E[:, free], r[free], -E @ (y * z), inverse)
        self._choose_open_slabs(equations)

        x, prices, Kx, residual = equations.solve(self.times_K, accuracy)
        z[free] += y[free] * x
        return Iterate(
            z, projections + Kx, float(point.b + prices[0]), point.t - prices[1:]
        ), residual

    def _choose_open_slabs(self, equations: Equations) -> None:
        """A closed slab opens unless the step would turn it inside out. Then it needs g ≥ 0."""
        may_widen = (self.dual.eta > 0) & (not self.dual.fixed_slab)
        closed = self.point.t == 0
        for choice in OPEN_SLABS:
            is_open: Mask = may_widen & (~closed | choice)
            prices, leftover = equations.try_with(np.append(True, is_open))
            inside_out = closed & (prices[1:] > 0)
            overdrawn = may_widen & ~is_open & (leftover[1:] < 0)
            if not inside_out.any() and not overdrawn.any():
                return

    def _longest(self, trial: Iterate) -> float:
        """How far towards the trial the widths stay non-negative."""
        pairs = zip(self.point.t, trial.t, strict=True)
        return min((now / (now - then) for now, then in pairs if then < 0), default=1.0)

    def _is_feasible(self, trial: Iterate, revised: Indices) -> bool:
        """Whether z meets the dual's constraints as it stands, and every free point stays free."""
        if np.any((np.abs(self.pieces) == INNER_FREE) & (np.abs(revised) != INNER_FREE)):
            return False
        mass = self.dual.feasible(trial.z)
        return np.array_equal(mass[INNER] - mass[OUTER], trial.z)
