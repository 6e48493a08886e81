"""The low-rank factor LLᵀ ≈ K that all the classifiers of a Newton stage share."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from xvmqp._runtime.arrays import Floats
from xvmqp._runtime.threads import Threads
from xvmqp.kernels.low_rank import Factor, pivoted_cholesky
from xvmqp.xchdm.gram.base import Gram
from xvmqp.xchdm.plan import Plan, Precision

# What the factor misses of Kᵢᵢ, on average and as a share of the ridge, decides its rank. Below the
# first value a better one would save no product. Above the second, the plan's most rank pays.
WELL_FITTED = 1e-3
POORLY_FITTED = 2
COARSER = 4  # each sketch has this many times the rank of the one before,
COARSEST = 32  # and the first at least this rank


def factorise(
    gram: Gram, plan: Plan, ridge: Floats, threads: Threads, must_stop: Callable[[], bool]
) -> Factor:
    """`ridge` is the least among the classifiers. Once it `must_stop`, any rank above 0 will do."""
    if plan.own_factor:
        X = gram.exact_points.values
        return Factor(X.toarray() if sparse.issparse(X) else X, np.zeros(gram.n))

    def enough(rank: int, missed: Floats) -> bool:
        # Without a ridge to compare with, the usual rank is taken.
        share = np.mean(missed / ridge) if ridge.all() else POORLY_FITTED
        usual = rank >= plan.rank and share <= POORLY_FITTED
        return bool(usual or share < WELL_FITTED or (rank and must_stop()))

    return pivoted_cholesky(
        gram.exact_block,
        gram.source.diagonal,
        max_rank=plan.most_rank,
        enough=enough,
        threads=threads,
        dtype=np.float32 if gram.precision < Precision.FLOAT64 else np.float64,
    )


def sketches(factor: Factor) -> list[Factor]:
    """Ever more of the factor's columns. Each sketch is a copy, since that is read far sooner."""
    L, missed = factor
    found = [factor] if L.size else []
    while (rank := L.shape[1] // COARSER) >= COARSEST:
        L, dropped = np.ascontiguousarray(L[:, :rank]), L[:, rank:]
        missed = missed + np.einsum("ij,ij->i", dropped, dropped)
        found.insert(0, Factor(L, missed))
    return found
