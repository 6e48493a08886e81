"""A large problem's Gram matrix: rows computed in batches, and kept in a bounded cache."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from xvmqp._runtime.arrays import Floats, Indices, Matrix
from xvmqp._runtime.memory import available_memory
from xvmqp._runtime.threads import Threads
from xvmqp.kernels import Kernel
from xvmqp.kernels.points import Points
from xvmqp.xchdm.gram.base import Allowance, Combination, Gram
from xvmqp.xchdm.gram.operands import as_columns, cheapest_points, compact_points
from xvmqp.xchdm.gram.products import Products
from xvmqp.xchdm.gram.row_sums import add_rows, keep_rows
from xvmqp.xchdm.gram.symmetric import SymmetricProducts

TILE = 4096  # columns in one thread's task, at the most
BATCH = 1024  # rows in one matrix product
NARROW = 128  # features, whose product costs about as much as the fresh memory for its value


def values_are_dear(kernel: Kernel, X: Matrix) -> bool:
    """Whether it costs much more to compute a kernel value again than to keep it."""
    return not kernel.built_in or sparse.issparse(X) or X.shape[1] > NARROW


class CachedGram(Gram):
    """All the classifiers of a fit ask together, so a row that several want is computed once.

    Rows are float32 until a run finds that too coarse. Sums are taken in row order wherever
    a row comes from, so the size of the cache changes only the speed, unless BLAS itself rounds
    a row according to its place in a batch, as OpenBLAS does with AVX2.
    """

    _occupant: Indices  # the row in each slot that is in use
    _visits: Indices  # how often each row has been asked for

    def __init__(self, kernel: Kernel, X: Matrix, threads: Threads, cache_size: float | str):
        super().__init__(kernel, X, threads, cache_size)
        self._reserve = self.room // 2 if cache_size == "auto" else 0  # bytes, to be left free
        self.shares_rows = values_are_dear(kernel, X)
        self._points, self._errors = cheapest_points(kernel, X, self.largest)
        self.single_precision = self._errors is not None
        self._allocate(np.float32 if self.single_precision else np.float64)

    def use_double_precision(self) -> None:
        super().use_double_precision()
        del self._store, self._points, self._tiles
        self._points, self._errors = compact_points(self.kernel, self._X, np.float64), None
        self._allocate(np.float64)

    def noise(self, alpha: Floats) -> float:
        if self._errors is None:
            return 0.0
        typical, worst = self._errors  # independent errors add in squares; allow four sigmas
        return float(4 * typical * np.linalg.norm(alpha) + worst * np.abs(alpha).max())

    def block(self, rows: Indices) -> Floats:
        points = self._points[rows]
        return self.kernel.block(points, points)

    def dense_products(self, allowance: Allowance) -> Products:
        room, threads, check = allowance
        if self.shares_rows:
            return super().dense_products(allowance)
        return SymmetricProducts(self.kernel, self._points, room, threads, check)

    def clear(self) -> None:
        self._allocate(self._store.dtype)

    def products(self, combinations: Sequence[Combination]) -> Floats:
        totals = np.zeros((len(combinations), self.n))
        owner = np.repeat(np.arange(len(combinations)), [len(rows) for rows, _ in combinations])
        rows, values = (np.concatenate(parts) for parts in zip(*combinations, strict=True))
        wanted, position = np.unique(rows, return_inverse=True)
        self._visits[wanted] += 1
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            terms = np.flatnonzero((position >= start) & (position < start + BATCH))
            ends = np.searchsorted(owner[terms], np.arange(len(combinations) + 1))
            source = self._slot[batch]
            missing = batch[source < 0]
            source[source < 0] = -1 - np.arange(len(missing))
            self.computed += len(missing)
            task = partial(
                self._add_tile,
                totals,
                (ends, source[position[terms] - start], values[terms]),
                self._points[missing],
                self._admit(missing),
            )
            self.threads.map(task, range(len(self._tiles)))
        return totals

    def _add_tile(
        self,
        totals: Floats,
        terms: tuple[Indices, Indices, Floats],
        missing: Points,
        slots: Indices,
        tile: int,
    ) -> None:
        columns, stored = self._tiles[tile], self._store[tile]
        if len(missing):
            fresh = self.kernel.block(missing, columns)
        else:
            fresh = np.empty((0, len(columns)), stored.dtype)
        add_rows(totals, columns.index[0], *terms, stored, fresh)
        keep_rows(stored, slots, fresh)  # only now, as they may evict rows just read

    def _admit(self, missing: Indices) -> Indices:
        """A slot for each missing row, or −1. The rows visited most often are the ones kept.

        The solver sweeps its support vectors in turn, the worst case for evicting the oldest.
        """
        slots, used = np.full(len(missing), -1), len(self._occupant)
        room = min(len(missing), self._store.shape[1] - used)
        due = (used + room) // BATCH > used // BATCH  # asking is slow, so once a batch of slots
        if due and self._reserve and available_memory() < self._reserve:
            room = 0  # another process has taken the memory since the fit began
        slots[:room] = np.arange(used, used + room)
        if room < len(missing):
            newcomers = room + np.argsort(-self._visits[missing[room:]], kind="stable")[:used]
            victims = np.argsort(self._visits[self._occupant], kind="stable")[: len(newcomers)]
            better = self._visits[missing[newcomers]] > self._visits[self._occupant[victims]]
            newcomers, victims = newcomers[better], victims[better]
            self._slot[self._occupant[victims]] = -1
            self._occupant[victims], slots[newcomers] = missing[newcomers], victims
        self._occupant = np.concatenate([self._occupant, missing[:room]])
        self._slot[missing] = slots
        return slots

    def _allocate(self, dtype: Any) -> None:
        count = self.threads.count * -(-self.n // (TILE * self.threads.count))
        width = 32 * -(-self.n // (32 * count))
        self._tiles = self.threads.map(
            lambda start: as_columns(self.kernel, self._points[start : start + width]),
            range(0, self.n, width),
        )
        row_bytes = len(self._tiles) * width * np.dtype(dtype).itemsize
        capacity = 0 if self.kernel.name == "precomputed" else self.room // row_bytes
        # Memory is only taken as slots are first written.
        self._store = np.empty((len(self._tiles), min(capacity, self.n), width), dtype)
        self._slot, self._occupant = np.full(self.n, -1), np.empty(0, np.intp)
        self._visits = np.zeros(self.n, np.intp)
        self.computed = 0
