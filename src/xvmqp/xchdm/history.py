"""The margins along a run."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xvmqp._runtime.arrays import Floats
from xvmqp.certificate import Certificate

FIELDS = np.dtype(
    [("step", np.int64)]
    + [(name, np.float64) for name in ("primal_margin", "dual_margin", "ratio", "plain_margin")]
)


class Reading(NamedTuple):
    """The certificate's margins and ratio, and `plain_margin` = (ν₊ + ν₋) / ‖w‖."""

    primal_margin: float
    dual_margin: float
    ratio: float
    plain_margin: float

    @classmethod
    def of(cls, certificate: Certificate) -> "Reading":
        c = certificate
        plain = float(c.nu.sum()) / c.dual_margin if c.dual_margin else -math.inf
        return cls(c.primal_margin, c.dual_margin, c.ratio, plain)

    @classmethod
    def of_hulls(cls, norm2: float, m: float, plain: float) -> "Reading":
        """From ‖u‖², Σmₖ and Σνₖ."""
        if not norm2 > 0:
            return cls(-math.inf, 0.0, -math.inf, -math.inf)
        norm = math.sqrt(norm2)
        return cls(m / norm, norm, m / norm2, plain / norm)

    @property
    def plain_ratio(self) -> float:
        return self.plain_margin / self.dual_margin if self.dual_margin else -math.inf


def joined(earlier: Any, later: Any, between: int = 0) -> NDArray[Any]:
    """The readings of a run, and then those of another that began `between` steps after its end."""
    later = later.copy()
    later["step"] += earlier["step"][-1] + between
    return np.concatenate([earlier if between else earlier[:-1], later])


class History:
    """Keeps every reading at first, then ever fewer, so that a long run's stays small."""

    DENSE = 512

    def __init__(self) -> None:
        self._parts: list[NDArray[Any]] = []

    def copy(self) -> "History":
        twin = History()
        twin._parts = list(self._parts)
        return twin

    def add(self, step: int, reading: Reading) -> None:
        self._parts.append(np.array([(step, *reading)], FIELDS))

    def add_trace(self, first_step: int, trace: Floats) -> None:
        """Add the rows of a `pair_steps` trace, but for the first, which has been read."""
        stride = 1 + first_step // self.DENSE
        kept = np.arange(1, len(trace))
        kept = kept[(first_step + kept) % (stride + kept // self.DENSE) == 0]
        kept = kept[trace[kept, 0] > 0]
        norm2, m, plain = trace[kept].T
        norm = np.sqrt(norm2)
        part = np.empty(len(kept), FIELDS)
        part["step"] = first_step + kept
        part["primal_margin"] = m / norm
        part["dual_margin"] = norm
        part["ratio"] = m / norm2
        part["plain_margin"] = plain / norm
        self._parts.append(part)

    def until(self, step: int, last: Reading) -> NDArray[Any]:
        """The readings before a step, and then `last`."""
        rows = np.concatenate([*self._parts, np.array([(step, *last)], FIELDS)], dtype=FIELDS)
        keep = rows["step"] < step
        keep[-1] = True
        return rows[keep]
