"""The optimum as a function of η, exactly: it is piecewise linear.

`active_set` solves the dual over a few points, and `trace` calls it at each breakpoint.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xvmqp._runtime.arrays import Floats, Mask
from xvmqp.certificate import certify_projections
from xvmqp.oracle.certified import EXACT, Rescaled, certified
from xvmqp.oracle.feature_space import features, gram, is_explicit, radius
from xvmqp.oracle.inputs import with_settings
from xvmqp.oracle.limits import require_size
from xvmqp.oracle.path.trace import Piece, trace
from xvmqp.oracle.solvers import OracleError
from xvmqp.problem import Multipliers, NotSeparableError, Problem
from xvmqp.solution import Solution

SAME_ETA = 1e-9  # relative to 1 + η: rounding parts the events of tied points by less
MOST_ROWS = 20  # of a printed path
MOST_EVENTS = 3  # in one printed row


class Event(NamedTuple):
    """A point that enters or leaves a face of its class's slab at a breakpoint.

    Attributes
    ----------
    point : int
        Its row in the data.
    face : {"inner", "outer"}
        The face s = ν, which looks towards the other class, or the face s = μ.
    change : {"enters", "leaves"}
        Whether it is on that face after the breakpoint, or was before.
    """

    point: int
    face: Literal["inner", "outer"]
    change: Literal["enters", "leaves"]


class EtaPath:
    """The optimum at every η, the same for both classes. `eta_path` makes one.

    Between two breakpoints the same points lie on the faces of the slabs, and the multipliers
    and u = X₊ − X₋ are linear in η. The margin here is D = ‖u‖, which under the squared hinge
    is measured with K + I/(2C), as the certificate's ``dual_margin`` is.

    Attributes
    ----------
    breakpoints : ndarray
        Ascending from 0 to `end`.
    events : list of tuple of Event
        What happens at each breakpoint. At 0 the first points enter. Tied points move together,
        and when a slab closes its whole class is on both faces. Where the hulls touch there is
        no slab, and no event.
    margins, slopes : ndarray
        D and dD/dη at each breakpoint.
    end : float
        The last breakpoint.
    ending : {"hulls touch", "slabs close"}
        Why the path ends. If the hulls touch, there is no margin from `end` on. A distance below
        1e-7 of the radius of the data counts as touching. If both slabs close, the classifier
        stays as it is for every larger η.
    """

    def __init__(self, problem: Problem, Phi: Floats, length: float, pieces: list[Piece]) -> None:
        self._problem = problem
        self._Phi = Phi
        self._K = None if is_explicit(problem) else gram(problem)
        self._length = length
        self._pieces = pieces
        self._starts = np.array([piece.start for piece in pieces])

        closes = pieces[-1].end == np.inf
        self.ending = "slabs close" if closes else "hulls touch"
        breakpoints, self.events = _turns(pieces)
        if not closes:
            breakpoints.append(pieces[-1].end)
            self.events.append(())
        self.breakpoints: Floats = np.array(breakpoints)
        self.end = float(breakpoints[-1])
        self.margins: Floats = self.margin(self.breakpoints)
        self.slopes: Floats = self.slope(self.breakpoints)

    def at(self, eta: float) -> Solution:
        """The certified solution at one η.

        Parameters
        ----------
        eta : float
            Any η that has a margin, a breakpoint or not.

        Returns
        -------
        Solution
            As `oracle.solve` gives for the problem with this η.

        Raises
        ------
        NotSeparableError
            If the hulls overlap at this η, or are too near for `oracle.solve` to part them.
        OracleError
            If the margin is so small that rounding errors fail the certificate, as they may
            below about 1e-4 of the radius of the data.
        """
        if np.ndim(eta) != 0:
            raise ValueError("The path has one eta for both classes: give a single number.")
        problem = with_settings(self._problem, eta, self._problem.C)
        if self.ending == "hulls touch" and eta >= self.end:
            raise NotSeparableError(
                f"The extrapolated hulls overlap at eta = {eta:g}: they touch at {self.end:g}."
            )
        piece = self._piece(eta)
        z = np.maximum(piece.z + (eta - piece.start) * piece.dz, 0)
        found = Multipliers(*np.split(z, 2))
        Phi, K, alpha = self._Phi, self._K, found.alpha(problem)
        u = (Phi - Phi.mean(axis=0)).T @ alpha
        projections = Phi @ u if K is None else K @ alpha
        proof = certify_projections(problem, found, projections)
        if not proof.holds(EXACT):  # rounding has built up on the way to a tiny margin
            return certified(Rescaled(problem, Phi, self._length), found, "the path")
        return replace(Solution.of(problem, found, proof, projections), w=proof.scale * u)

    def margin(self, eta: ArrayLike) -> Any:
        """The margin D, which is 0 once the hulls overlap.

        Parameters
        ----------
        eta : float or array
            One η or many.

        Returns
        -------
        float or ndarray
            D at each.
        """
        return np.vectorize(self._margin, otypes=[float])(_checked(eta))[()]

    def slope(self, eta: ArrayLike) -> Any:
        """The slope dD/dη, which is minus the sum of the two slabs' widths.

        Parameters
        ----------
        eta : float or array
            One η or many.

        Returns
        -------
        float or ndarray
            The slope at each. Where the hulls first touch it is the slope from the left.
        """
        return np.vectorize(self._slope, otypes=[float])(_checked(eta))[()]

    def _piece(self, eta: float) -> Piece:
        return self._pieces[np.searchsorted(self._starts, eta, side="right") - 1]

    def _margin(self, eta: float) -> float:
        if self.ending == "hulls touch" and eta >= self.end:
            return 0.0
        piece = self._piece(eta)
        u = piece.u + (min(eta, self.end) - piece.start) * piece.du
        return self._length * float(np.linalg.norm(u))

    def _slope(self, eta: float) -> float:
        piece = self._piece(eta)
        if eta > self.end or piece.end == np.inf:
            return 0.0
        # On the way to the origin u keeps its direction, which the origin itself has lost.
        u = piece.u + (eta - piece.start) * piece.du if eta < self.end else piece.u
        return self._length * float(u @ piece.du / np.linalg.norm(u))

    def __repr__(self) -> str:
        rows = [
            f"  {eta:10.6g}  {margin:10.6g}  {slope:z10.4g}  {_in_words(events)}".rstrip()
            for eta, margin, slope, events in zip(
                self.breakpoints, self.margins, self.slopes, self.events, strict=True
            )
        ]
        if len(rows) > MOST_ROWS:
            rows[MOST_ROWS // 2 : -MOST_ROWS // 2] = [f"  {'...':>10}"]
        title = f"EtaPath: the {self.ending} at eta = {self.end:.6g}"
        return "\n".join([title, f"  {'eta':>10}  {'margin':>10}  {'slope':>10}  events", *rows])


def eta_path(problem: Problem) -> EtaPath:
    """Follow the optimum from η = 0 until the hulls touch or the slabs close.

    Parameters
    ----------
    problem : Problem
        A hard margin or the squared hinge, with any kernel. Its own η is ignored.

    Returns
    -------
    EtaPath
        The breakpoints, what happens at each, and the solution at any η.

    Raises
    ------
    NotSeparableError
        If the margin is hard, and the plain hulls already overlap.
    OracleError
        If a soft margin is too narrow to follow.
    ValueError
        Under the hinge loss, whose solution is not piecewise linear in η.

    Examples
    --------
    >>> from xvmqp import Problem, eta_path
    >>> path = eta_path(Problem([[-2], [-1], [1], [4]], [-1, -1, 1, 1]))
    >>> path.breakpoints.round(9), path.ending
    (array([0. , 0.5]), 'hulls touch')
    >>> round(path.at(0.25).margin, 9)
    1.0
    """
    if problem.hinge:
        raise ValueError(
            "Under the hinge loss the solution is not piecewise linear in eta. Use "
            "loss='squared_hinge', or sweep the parameter 'eta' of oracle.soft_dual."
        )
    require_size(problem)
    Phi = features(problem)
    points = Phi - Phi.mean(axis=0)
    if not problem.hard:  # these have the Gram matrix K + I/(2C)
        points = np.hstack([points, np.diag(np.sqrt(problem.ridge))])
    if points.shape[1] > problem.n:  # the same distances in fewer coordinates
        points = np.linalg.qr(points.T).R.T
    length = radius(problem, Phi) or 1.0
    pieces = list(trace(points / length, problem.y))
    if not problem.hard and not (pieces and pieces[-1].end == np.inf):
        raise OracleError(
            "The path could not be decided: a soft margin always has a solution, but this one is "
            "too narrow for float64 next to the radius of the data. Scale the features, or lower C."
        )
    if not pieces:
        raise NotSeparableError(
            "The hulls overlap at eta = 0, or are numerically inseparable, so there is no path. "
            "Use a finite C."
        )
    return EtaPath(problem, Phi, length, pieces)


def _turns(pieces: list[Piece]) -> tuple[list[float], list[tuple[Event, ...]]]:
    """Where the faces change, and how. Other pieces only share out weight among tied points."""
    lasting = [piece for piece in pieces if piece.end - piece.start > SAME_ETA * (1 + piece.start)]
    lasting = lasting or pieces[-1:]
    first = lasting[0]
    etas, events = [0.0], [_events(np.zeros_like(first.on_face), first.on_face)]
    for before, after in pairwise(lasting):
        if changes := _events(before.on_face, after.on_face):
            etas.append(after.start)
            events.append(changes)
    return etas, events


def _events(before: Mask, after: Mask) -> tuple[Event, ...]:
    n = len(before) // 2
    return tuple(
        Event(j % n, "inner" if j < n else "outer", "enters" if after[j] else "leaves")
        for j in np.flatnonzero(before != after).tolist()
    )


def _in_words(events: tuple[Event, ...]) -> str:
    words = [f"{event.point} {event.change} {event.face}" for event in events[:MOST_EVENTS]]
    if len(events) > MOST_EVENTS:
        words.append(f"and {len(events) - MOST_EVENTS} more")
    return ", ".join(words)


def _checked(eta: ArrayLike) -> Floats:
    etas = np.asarray(eta, np.float64)
    if not np.all(etas >= 0):
        raise ValueError(f"eta must not be negative; got {eta!r}.")
    return etas
