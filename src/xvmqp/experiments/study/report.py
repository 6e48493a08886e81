"""The study's results as a page."""

from collections.abc import Iterator

import numpy as np

from xvmqp.experiments.markdown import page, signed, stored, table
from xvmqp.experiments.statistics import paired_interval
from xvmqp.experiments.study.cases import cases

Results = dict[str, dict[str, list[float]]]  # by case and method, the error on each split


def differences(results: Results, ours: str, other: str) -> Iterator[tuple[float, float]]:
    for name, errors in results.items():
        yield paired_interval(np.subtract(errors[ours], errors[other]), cases()[name].overlap)


def study_page(results: Results | None = None) -> str:
    """docs/study.md."""
    results = results or stored("study")
    tuned = {"XVM": "xvm", "SVC": "svc", "ridge": "ridge"}
    untuned = {"η = 0.1": "eta 0.1", "SVC": "default svc", "η = 0": "eta 0", "η = 1": "eta 1"}
    return page("study", tuned=_table(results, tuned), untuned=_table(results, untuned))


def _table(results: Results, methods: dict[str, str]) -> str:
    """The first method's error, and how far it lies above each of the others'."""
    (title, ours), *others = methods.items()
    columns = {
        "data": list(results),
        "splits": [str(len(errors[ours])) for errors in results.values()],
        f"{title}, error in %": [f"{np.mean(errors[ours]):.2f}" for errors in results.values()],
    }
    for name, other in others:
        columns[f"less {name}"] = [_interval(*d) for d in differences(results, ours, other)]
    return table(list(columns), zip(*columns.values(), strict=True))


def _interval(mean: float, half_width: float) -> str:
    text = f"{signed(mean, '.2f')} ± {half_width:.2f}"
    return f"**{text}**" if abs(mean) > half_width else text
