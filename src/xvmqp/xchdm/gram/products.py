"""Products of K with a dense vector, as Newton steps ask for them."""

from abc import ABC, abstractmethod

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.jit import vectorised
from xvmqp._runtime.threads import Threads

WORTH_SHARING = 2**20  # entries of a factor; a smaller product is done before a thread wakes


class Products(ABC):
    """Where a product is cheaper `among` fewer points, it `pays_to_select` them."""

    pays_to_select = False

    def __init__(self, n: int) -> None:
        self.n = n

    @abstractmethod
    def everywhere(self, rows: Indices, values: Floats) -> Floats:
        """K[:, rows] @ values, summed in float64."""

    def cost(self, points: int) -> float:
        """Of a product among so many points, in kernel values read."""
        return points**2

    def among(self, rows: Indices, values: Floats) -> Floats:
        """K[rows, rows] @ values, which need not be as precise."""
        return self.everywhere(rows, values)[rows]


class RefinedProducts(Products):
    """The many products `among` some points are `coarse`, and the few `everywhere` are `fine`.

    The coarse ones only update depths, so their errors shrink with the steps that are left.
    """

    pays_to_select = True

    def __init__(self, coarse: Products, fine: Products) -> None:
        super().__init__(fine.n)
        self._coarse = coarse
        self._fine = fine

    def everywhere(self, rows: Indices, values: Floats) -> Floats:
        used = np.flatnonzero(values)
        return self._fine.everywhere(rows[used], values[used])

    def among(self, rows: Indices, values: Floats) -> Floats:
        return self._coarse.among(rows, values)


class FactorProducts(Products):
    """For K = LLᵀ, where L is the `factor`."""

    pays_to_select = True

    def __init__(self, factor: Floats, threads: Threads) -> None:
        super().__init__(len(factor))
        self.factor = factor
        self.rank = factor.shape[1]
        self.threads = threads

    def everywhere(self, rows: Indices, values: Floats) -> Floats:
        return self.project(np.arange(self.n), self.combine(rows, values[None]))[0]

    def among(self, rows: Indices, values: Floats) -> Floats:
        return self.project(rows, self.combine(rows, values[None]))[0]

    def combine(self, rows: Indices, weights: Floats) -> Floats:
        """weights @ L[rows], without a copy of those rows."""

        def share(part: slice) -> Floats:
            some = np.ascontiguousarray(weights[:, part])
            return _combine_rows(self.factor, rows[part], some)

        return np.sum(self.threads.map(share, self.shares(rows)), axis=0)

    def project(self, rows: Indices, vectors: Floats) -> Floats:
        """vectors @ L[rows].T, likewise."""
        vectors = np.ascontiguousarray(vectors)

        def share(part: slice) -> Floats:
            return _project_rows(self.factor, rows[part], vectors)

        return np.hstack(self.threads.map(share, self.shares(rows)))

    def shares(self, rows: Indices) -> list[slice]:
        """Two halves whatever the threads, so that a sum rounds alike with one and with many."""
        if len(rows) * self.rank < WORTH_SHARING:
            return [slice(None)]
        return [slice(len(rows) // 2), slice(len(rows) // 2, None)]


@vectorised
def _combine_rows(L: Floats, rows: Indices, weights: Floats) -> Floats:
    totals = np.zeros((len(weights), L.shape[1]))
    for i in range(len(rows)):
        row = L[rows[i]]
        for k in range(len(weights)):
            weight, total = weights[k, i], totals[k]
            if weight:
                for j in range(len(row)):
                    total[j] += weight * row[j]
    return totals


@vectorised
def _project_rows(L: Floats, rows: Indices, vectors: Floats) -> Floats:
    projections = np.empty((len(vectors), len(rows)))
    for i in range(len(rows)):
        row = L[rows[i]]
        for k in range(len(vectors)):
            vector, total = vectors[k], 0.0
            for j in range(len(vector)):
                total += row[j] * vector[j]
            projections[k, i] = total
    return projections
