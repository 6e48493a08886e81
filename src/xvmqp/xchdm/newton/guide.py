"""Which inverse guides each step's conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp.xchdm.gram.base import Gram
from xvmqp.xchdm.gram.products import Products
from xvmqp.xchdm.newton.inverses import ExactInverse, Inverse, LowRankInverse

DIRECT_PER_RANK = 1.7  # with fewer free points than this times the rank, Cholesky is the cheaper
CUBE_PER_VALUE = 60  # factorising m points, over the steps that it serves, costs m³ / this values
MOST_DIRECT = 4096  # free points, which take a second and 400 MB
BYTES_PER_ENTRY = 3 * 8  # a block, its factor, and that factor's last version


class LowRank(NamedTuple):
    inverse: LowRankInverse
    missed: Floats


class Guide:
    """The exact inverse where few points are free, or once the low-rank one has done badly.

    `low_rank` is called when it is first needed, and gives a factor of `rank` columns at the most.
    """

    def __init__(
        self, gram: Gram, products: Products, low_rank: Callable[[], LowRank], rank: int, room: int
    ) -> None:
        self._products = products
        self._exact = ExactInverse(gram.exact_block, gram.n)
        self._make_low_rank = low_rank
        self._low_rank: LowRank | None = None
        self._cheap = DIRECT_PER_RANK * rank
        self._affordable = min(MOST_DIRECT, np.sqrt(room / BYTES_PER_ENTRY))
        self._uses = 0  # of the low-rank inverse, in the last step that had it

    def invert(self, rows: Indices, epsilon: Floats, distrust: bool) -> Inverse:
        """K + ε on the rows. `distrust` says that no ridge hides what a factor misses."""
        spent = self._uses * self._products.cost(len(rows))
        poor = distrust or spent > len(rows) ** 3 / CUBE_PER_VALUE
        if len(rows) <= (max(self._cheap, self._affordable) if poor else self._cheap):
            return self._exact.on(rows, epsilon)

        self._low_rank = self._low_rank or self._make_low_rank()
        inverse = self._low_rank.inverse.on(rows, epsilon + self._low_rank.missed[rows])
        self._uses = 0

        def counted(vectors: Floats) -> Floats:
            self._uses += 1
            return inverse(vectors)

        return counted
