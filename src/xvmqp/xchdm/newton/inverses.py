"""Inverses of K + ε on the free points: exact, or by way of a low-rank factor of K."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.linalg import solve_triangular

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.jit import vectorised
from xvmqp.xchdm.gram.products import FactorProducts

Inverse: TypeAlias = Callable[[Floats], Floats]  # applies to each row of a matrix

ROWS_AT_ONCE = 1024  # of the factor, while they are weighted and multiplied
JITTER = 1e-14  # the first share of the diagonal to add where rounding has made a matrix indefinite
MORE_JITTER = 100  # times as much at each further try, so that there are few
REBUILD = 0.2  # once this share of the points have come or gone, a new factorisation is cheaper
WORTH_KEEPING = 300  # points; a smaller factorisation takes less time than correcting it


class ExactInverse:
    """By the Cholesky factor R of the points that were free when it was built, the *base*.

    A point that has come since borders their equations with its kernel column, and one that has
    gone with a unit column that holds its x at zero. With Z = R⁻¹ · those columns, the border's
    unknowns s solve (B − ZᵀZ) s = r − Zᵀ R⁻¹ r₀, where B is K + ε among the newcomers, or zero.
    """

    def __init__(self, block: Callable[[Indices, Indices], Floats], n: int) -> None:
        self._block = block
        self._base: Indices = np.empty(0, np.intp)
        self._epsilon: Floats = np.zeros(n)  # when the base was built
        self._root: Floats = np.empty((0, 0))
        self._columns: dict[int, Floats] = {}  # of Z, by point

    def on(self, rows: Indices, epsilon: Floats) -> Inverse:
        """For rows in ascending order."""
        stayed = np.isin(rows, self._base, assume_unique=True)
        come = rows[~stayed]
        gone = np.setdiff1d(self._base, rows, assume_unique=True)
        same_epsilon = np.array_equal(self._epsilon[rows[stayed]], epsilon[stayed])
        few_changes = len(come) + len(gone) <= REBUILD * len(rows)
        if not (same_epsilon and few_changes and len(rows) > WORTH_KEEPING):
            return self._rebuilt(rows, epsilon)

        root, places = self._root, np.searchsorted(self._base, rows[stayed])
        Z = self._border(come, gone)
        S = -Z @ Z.T
        if len(come):
            S[: len(come), : len(come)] += self._block(come, come) + np.diag(epsilon[~stayed])
        S_inverse = np.linalg.inv(S)

        def apply(vectors: Floats) -> Floats:
            u = np.zeros((len(vectors), len(root)))
            u[:, places] = vectors[:, stayed]
            _forward(root, u)
            s = (np.pad(vectors[:, ~stayed], ((0, 0), (0, len(gone)))) - u @ Z.T) @ S_inverse
            u -= s @ Z
            _backward(root, u)
            x = np.empty(vectors.shape)
            x[:, stayed] = u[:, places]
            x[:, ~stayed] = s[:, : len(come)]
            return x

        return apply

    def _rebuilt(self, rows: Indices, epsilon: Floats) -> Inverse:
        self._root = root = _cholesky(self._block(rows, rows), epsilon)
        self._base = rows
        self._epsilon[rows] = epsilon
        self._columns = {}
        return lambda vectors: _solve(root, vectors.copy())

    def _border(self, come: Indices, gone: Indices) -> Floats:
        """Zᵀ."""
        base, known = self._base, list(self._columns)
        new_come, new_gone = np.setdiff1d(come, known), np.setdiff1d(gone, known)
        if len(new_come) + len(new_gone):
            columns = np.vstack([self._block(new_come, base), np.equal.outer(new_gone, base)])
            solved = solve_triangular(self._root, columns.T, lower=True, check_finite=False)
            self._columns |= zip([*new_come.tolist(), *new_gone.tolist()], solved.T, strict=True)
        points = [*come.tolist(), *gone.tolist()]
        return np.reshape([self._columns[point] for point in points], (len(points), len(base)))


class LowRankInverse:
    """(LLᵀ + W⁻¹)⁻¹ = W − WL G⁻¹ LᵀW with G = I + LᵀWL, for a diagonal W (Woodbury).

    From one step to the next few points change, so G is updated and not built again.
    """

    def __init__(self, L: FactorProducts) -> None:
        self.L = L
        self._weights: Floats = np.zeros(L.n)
        self._sum = np.zeros((L.rank, L.rank))  # LᵀWL

    def on(self, rows: Indices, epsilon: Floats) -> Inverse:
        """For the given rows of L, with W = 1 / epsilon."""
        L = self.L
        W = 1 / epsilon
        weights = np.zeros(L.n)
        weights[rows] = W
        if np.count_nonzero(weights != self._weights) >= len(rows):
            self._weights[:] = 0
            self._sum[:] = 0
        change = weights - self._weights
        self._sum += self._weighted_sum(change) - self._weighted_sum(-change)
        self._weights = weights
        root = _cholesky(self._sum.copy(), np.ones(L.rank))
        return lambda V: W * (V - L.project(rows, _solve(root, L.combine(rows, W * V))))

    def _weighted_sum(self, weights: Floats) -> Floats | float:
        """LᵀWL over the positive weights."""
        L = self.L
        used = np.flatnonzero(weights > 0)

        def share(part: slice) -> Floats | float:
            rows = used[part]
            total: Floats | float = 0.0
            for start in range(0, len(rows), ROWS_AT_ONCE):
                some = rows[start : start + ROWS_AT_ONCE]
                weighted = L.factor[some] * np.sqrt(weights[some])[:, None]
                total += weighted.T @ weighted
            return total

        return sum(L.threads.map(share, L.shares(used)))


def _cholesky(A: Floats, diagonal: Floats) -> Floats:
    """The lower factor of A + diag(diagonal), or of a matrix as near to it as rounding allows."""
    exact = A.diagonal() + diagonal
    jitter = 0.0
    while True:
        np.fill_diagonal(A, exact + jitter * np.abs(exact))
        try:
            return np.linalg.cholesky(A)  # NumPy's, unlike SciPy's, lets other threads run
        except np.linalg.LinAlgError:
            if jitter > 1:
                raise
            jitter = max(JITTER, MORE_JITTER * jitter)


def _solve(root: Floats, vectors: Floats) -> Floats:
    """Replace each row v by (RRᵀ)⁻¹v."""
    _forward(root, vectors)
    _backward(root, vectors)
    return vectors


@vectorised
def _forward(root: Floats, vectors: Floats) -> None:
    """Replace each row v by R⁻¹v."""
    for i in range(len(root)):
        row = root[i]
        for k in range(len(vectors)):
            v, total = vectors[k], 0.0
            for j in range(i):
                total += row[j] * v[j]
            v[i] = (v[i] - total) / row[i]


@vectorised
def _backward(root: Floats, vectors: Floats) -> None:
    """Replace each row v by R⁻ᵀv."""
    for i in range(len(root) - 1, -1, -1):
        row = root[i]
        for k in range(len(vectors)):
            v = vectors[k]
            v[i] = value = v[i] / row[i]
            for j in range(i):
                v[j] -= value * row[j]
