"""The loops that read and write the cache, a tile at a time. Memory speed bounds them."""

from xvmqp._runtime.arrays import Floats, Indices
from xvmqp._runtime.jit import jit


@jit
def add_rows(
    totals: Floats,
    start: int,
    ends: Indices,
    place: Indices,
    values: Floats,
    stored: Floats,
    fresh: Floats,
) -> None:
    """Add value × row to `totals[i, start:]` for each term from `ends[i]` to `ends[i + 1]`.

    A row's place is a slot of the cache or, below zero, counts back into the rows just computed.
    """

    def row(term: int) -> Floats:
        return stored[place[term]] if place[term] >= 0 else fresh[-1 - place[term]]

    for i in range(len(totals)):
        total = totals[i, start : start + fresh.shape[1]]
        # Eight rows go side by side, since memory delivers them twice as fast as one at a time.
        rest = ends[i + 1] - (ends[i + 1] - ends[i]) % 8
        for t in range(ends[i], rest, 8):
            a, b, c, d = row(t), row(t + 1), row(t + 2), row(t + 3)
            e, f, g, h = row(t + 4), row(t + 5), row(t + 6), row(t + 7)
            va, vb, vc, vd, ve, vf, vg, vh = values[t : t + 8]
            for j in range(len(total)):
                halfway = total[j] + va * a[j] + vb * b[j] + vc * c[j] + vd * d[j]
                total[j] = halfway + ve * e[j] + vf * f[j] + vg * g[j] + vh * h[j]
        for t in range(rest, ends[i + 1]):
            a, va = row(t), values[t]
            for j in range(len(total)):
                total[j] += va * a[j]


@jit
def keep_rows(stored: Floats, slots: Indices, fresh: Floats) -> None:
    for i in range(len(slots)):
        if slots[i] >= 0:
            target, row = stored[slots[i]], fresh[i]
            for j in range(len(row)):
                target[j] = row[j]
