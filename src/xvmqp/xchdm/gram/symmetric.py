"""Products with a dense vector, as Newton steps ask for them, from one triangle of K.

Only the points that some product has been among are *covered*. They stand in groups, in the order
in which they came, and each group has a strip: its kernel values with itself and all earlier
groups. One pass over a strip serves both its rows and its columns.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.jit import vectorised
from xvmqp._runtime.threads import Threads
from xvmqp.kernels import Kernel
from xvmqp.kernels.points import Points
from xvmqp.xchdm.gram.products import Products

GROUP = 512  # points; a row of a strip, and the vectors beside it, fit the first cache
ROWS_AT_ONCE = 256  # of a strip that is being computed, which then fit the second
STALE = 2 / 3  # with a smaller share of the covered points in use, it pays to begin again
FEW = 1 / 16  # so small a share of the columns is computed sooner than a triangle is read


class SymmetricProducts(Products):
    """Strips are kept while `room` bytes last. The others are computed again for each product.

    `check` is called every few milliseconds, and may end a product by raising.
    """

    pays_to_select = True

    def __init__(
        self, kernel: Kernel, points: Points, room: int, threads: Threads, check: Callable[[], None]
    ) -> None:
        super().__init__(len(points))
        self._kernel = kernel
        self._points = points
        self._room = room
        self._threads = threads
        self._check = check
        self._dtype: Any = points.norms.dtype
        self._uncover()

    def among(self, rows: Indices, values: Floats) -> Floats:
        if np.count_nonzero(values) < FEW * len(rows):
            return self.rectangle(rows, rows, values)
        return self._triangle(rows, values)[self._place[rows]]

    def everywhere(self, rows: Indices, values: Floats) -> Floats:
        product = np.empty(self.n)
        covered = self._triangle(rows, values)
        product[self._covered.index] = covered
        others = np.flatnonzero(self._place < 0)
        product[others] = self.rectangle(others, rows, values)
        return product

    def rectangle(self, rows: Indices, columns: Indices, values: Floats) -> Floats:
        """K[rows, columns] @ values, from kernel values that are not kept."""
        used = np.flatnonzero(values)
        parts = [used[start : start + GROUP] for start in range(0, len(used), GROUP)]
        groups = [(self._points[columns[part]], values[part]) for part in parts]
        sums = np.zeros(len(rows))

        def fill(start: int) -> None:
            self._check()
            some = slice(start, start + ROWS_AT_ONCE)
            points = self._points[rows[some]]
            for group, own in groups:
                _add_rows(self._kernel.block(points, group), own, sums[some])

        self._threads.map(fill, range(0, len(rows), ROWS_AT_ONCE))
        return sums

    def _triangle(self, rows: Indices, values: Floats) -> Floats:
        """The product at the covered points, in their order."""
        self._cover(rows)
        vector = np.zeros(len(self._covered))
        vector[self._place[rows]] = values

        def strip_sums(number: int) -> Floats:
            self._check()
            sums = np.zeros(self._groups[number].stop)
            self._add_strip(number, vector, sums)
            return sums

        product = np.zeros(len(vector))
        for sums in self._threads.map(strip_sums, reversed(range(len(self._groups)))):
            product[: len(sums)] += sums
        self._filled = len(self._strips)
        return product

    def _uncover(self) -> None:
        self._place: Indices = np.full(self.n, -1)  # of each covered point, in `_covered`
        self._covered = self._points[:0]
        self._groups: list[slice] = []  # of `_covered`
        self._strips: list[Floats | None] = []
        self._filled = 0  # how many of the strips
        self._room_left = self._room

    def _cover(self, rows: Indices) -> None:
        if len(rows) < STALE * len(self._covered):
            self._uncover()
        new = rows[self._place[rows] < 0]
        if not len(new):
            return
        first, last = len(self._covered), len(self._covered) + len(new)
        self._place[new] = np.arange(first, last)
        self._covered = self._points[np.concatenate([self._covered.index, new])]
        groups = [slice(start, min(start + GROUP, last)) for start in range(first, last, GROUP)]
        self._groups += groups

        # One allocation for them all, which the system can then back with huge pages.
        ends = np.cumsum([group.stop * (group.stop - group.start) for group in groups])
        kept = ends[ends * self._dtype.itemsize <= self._room_left]
        memory = np.empty(kept.max(initial=0), self._dtype)
        self._room_left -= memory.nbytes
        for group, strip in zip(groups[: len(kept)], np.split(memory, kept), strict=False):
            self._strips.append(strip.reshape(group.stop, -1))
        self._strips += [None] * (len(groups) - len(kept))

    def _add_strip(self, number: int, vector: Floats, sums: Floats) -> None:
        group, strip = self._groups[number], self._strips[number]
        columns = self._covered[group]
        if strip is not None and number < self._filled:
            _add_both_ways(strip, 0, group.start, vector, sums)
            return
        for start in range(0, group.stop, ROWS_AT_ONCE):
            rows = slice(start, min(start + ROWS_AT_ONCE, group.stop))
            K = self._kernel.block(self._covered[rows], columns)
            K[max(0, group.start - start) :] /= 2  # the group's own block is added twice
            _add_both_ways(K, start, group.start, vector, sums)
            if strip is not None:
                strip[rows] = K


@vectorised
def _add_both_ways(K: Floats, row: int, column: int, vector: Floats, sums: Floats) -> None:
    """K is a block at (row, column). Add its share of the product, and its transpose's."""
    height, width = K.shape
    v = vector[column : column + width]
    across = np.zeros(width)
    for i in range(height):
        values, weight, total = K[i], vector[row + i], 0.0
        for j in range(width):
            total += values[j] * v[j]
            across[j] += weight * values[j]
        sums[row + i] += total
    for j in range(width):
        sums[column + j] += across[j]


@vectorised
def _add_rows(K: Floats, vector: Floats, sums: Floats) -> None:
    """sums += K @ vector, in float64."""
    for i in range(len(K)):
        total = 0.0
        for j in range(K.shape[1]):
            total += K[i, j] * vector[j]
        sums[i] += total
