"""Exact inner products of rows that are bytes times a scale, as images are.

They come sooner than float32 ones on x86, and docs/performance.md says by how much.
The scale is found again from the values, so the rows may have been divided by 255 or normalised.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xvmqp._runtime.arrays import Floats, Indices, Matrix
from xvmqp._runtime.jit import jit
from xvmqp.kernels import integer_products
from xvmqp.kernels.integer_products import COLUMNS, INSTRUCTION, ROWS, multiply_words

WIDTHS = range(32, 2**15)  # narrower rows gain nothing, and wider ones could overflow int32
SPARSE = 0.6  # where a smaller share of the words is not zero, it pays to skip the others
CACHE_LINE = 64  # bytes; a load that straddles two takes twice as long
BLOCKS_AT_ONCE = 16  # of rows, which then stay in the processor's cache
PANELS_AT_ONCE = 15  # of columns, for long runs of writes; a power of two would crowd the cache


class Words(NamedTuple):
    """Two or four features to a word, and enough rows for whole blocks.

    Sparse rows keep only the words that are not zero, with their `places`. They stand in the
    `order` of their `counts`, since a block takes as long as its last row.
    """

    words: NDArray[np.uint32]
    places: NDArray[np.uint32] | None
    counts: Indices
    order: Indices


@dataclass(frozen=True)
class ByteRows:
    """Row i is scale[i] · digits[i]. The number of features is padded to a multiple of four."""

    digits: NDArray[np.uint8]
    scale: Floats

    @classmethod
    def of(cls, X: Matrix) -> "ByteRows | None":
        """None unless every row has this form, to float32 precision, and the processor gains."""
        if not (integer_products.AVAILABLE and isinstance(X, np.ndarray) and X.shape[1] in WIDTHS):
            return None
        used = np.flatnonzero(X.any(axis=0))
        rows = cls(np.zeros((len(X), 4 + len(used) // 4 * 4), np.uint8), np.zeros(len(X)))
        return rows if _find_digits(X, used, rows.digits, rows.scale) else None

    def __getitem__(self, rows: Indices | slice) -> "ByteRows":
        return ByteRows(self.digits[rows], self.scale[rows])

    def squared_norms(self) -> Floats:
        squares = np.einsum("ij,ij->i", self.digits, self.digits, dtype=np.int64)
        return (squares * self.scale**2).astype(np.float32)

    def inner_products(self, other: "ByteRows") -> Floats:
        """self @ other.T, rounded to float32."""
        K = np.empty((len(self.scale), len(other.scale)), np.float32)
        _multiply(*self._words, self._offset, self.scale, other._panels, other.scale, K)
        return K

    @cached_property
    def _words(self) -> Words:
        digits = np.pad(self.digits, ((0, -len(self.scale) % ROWS), (0, 0)))
        words = digits.astype(INSTRUCTION.digit, copy=False).view(np.uint32)
        counts = np.count_nonzero(words, axis=1)
        if counts.sum() >= SPARSE * words.size:
            return Words(words, None, np.full(len(words), words.shape[1]), np.arange(len(words)))
        order = np.argsort(counts)
        return Words(*_without_zeros(words[order]), counts[order], order)

    @cached_property
    def _panels(self) -> NDArray[np.uint32]:
        """[block, word, row], less 128, since VNNI takes this side as signed."""
        digits = np.pad(self.digits, ((0, -len(self.scale) % COLUMNS), (0, 0)))
        words = (digits.astype(INSTRUCTION.digit, copy=False) - np.uint8(128)).view(np.uint32)
        panels = words.reshape(-1, COLUMNS, words.shape[1]).swapaxes(1, 2)
        memory = np.empty(words.nbytes + CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % CACHE_LINE
        aligned = memory[start : start + words.nbytes].view(np.uint32).reshape(panels.shape)
        aligned[:] = panels
        return aligned

    @cached_property
    def _offset(self) -> NDArray[np.int32]:
        """What the other side's lost 128 takes from each product."""
        return 128 * self.digits.sum(axis=1, dtype=np.int32)


@jit
def _without_zeros(words: Any) -> tuple[Any, Any]:
    kept, places = np.zeros_like(words), np.zeros_like(words)
    for i in range(len(words)):
        count = 0
        for place in range(words.shape[1]):
            kept[i, count] = words[i, place]
            places[i, count] = place
            count += words[i, place] != 0
    return kept, places


@jit
def _multiply(
    words: Any,
    places: Any,
    counts: Indices,
    order: Indices,
    offset: Any,
    left: Floats,
    panels: Any,
    right: Floats,
    K: Floats,
) -> None:
    """Fill K, a block of `ROWS` rows by a panel of `COLUMNS` columns at a time.

    Sparse rows read a panel by leaps, which the processor cannot foresee.
    So while the blocks work on one panel, each fetches its share of the next.
    """
    panel_count = len(panels)
    height = BLOCKS_AT_ONCE * ROWS
    sums = np.empty((height, PANELS_AT_ONCE * COLUMNS), np.int32)
    for first in range(0, len(words), height):
        last = min(first + height, len(words))
        share = panels.shape[1] * COLUMNS * ROWS // (last - first)
        for leftmost in range(0, panel_count, PANELS_AT_ONCE):
            for number in range(leftmost, min(leftmost + PANELS_AT_ONCE, panel_count)):
                panel = panels[number]
                next_panel = panels[(number + 1) % panel_count].ravel()
                at = (number - leftmost) * COLUMNS
                for i in range(first, last, ROWS):
                    count = counts[i + ROWS - 1]
                    out = sums[i - first :]
                    block = (i - first) // ROWS
                    ahead = next_panel[block * share : (block + 1) * share]
                    if places is None:
                        multiply_words(words[i:], None, count, panel, out, at, ahead)
                    else:
                        multiply_words(words[i:], places[i:], count, panel, out, at, ahead)

            start = leftmost * COLUMNS
            scale = right[start : start + PANELS_AT_ONCE * COLUMNS]
            _write_scaled(K, start, order[first:last], sums, offset, left, scale)


@jit
def _write_scaled(
    K: Floats, start: int, rows: Indices, sums: Any, offset: Any, left: Floats, right: Floats
) -> None:
    for i in range(len(rows)):
        own = rows[i]
        if own < len(K):  # and not a row that fills up the last block
            row = K[own, start:]
            lost, factor = offset[own], left[own]
            for j in range(len(right)):
                row[j] = np.int32(sums[i, j] + lost) * (factor * right[j])


@jit
def _find_digits(X: Floats, used: Indices, digits: Any, scale: Floats) -> bool:
    """Try 255, 254, … as each row's largest digit. A wrong one fails within a few features."""
    for i in range(len(X)):
        row, largest = X[i], np.float64(X[i].max())
        if row.min() < 0:
            return False
        for top in range(255 if largest else 0, 0, -1):
            per_unit = top / largest
            for at, feature in enumerate(used):
                value = row[feature] * per_unit
                digits[i, at] = digit = np.uint8(value + 0.5)
                if abs(value - digit) > 3e-7 * value:
                    break
            else:
                scale[i] = largest / top
                break
        if largest and not scale[i]:
            return False
    return True
