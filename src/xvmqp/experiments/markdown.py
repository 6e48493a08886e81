"""Pages that are generated from stored results."""

import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template
from typing import Any

RESULTS = files("xvmqp.experiments") / "results"


def stored(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_bytes())


def page(name: str, **parts: str) -> str:
    """The text of results/NAME.md, with its $parts filled in."""
    return Template((RESULTS / f"{name}.md").read_text("utf-8")).substitute(parts)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """The first `left` columns are flush left, and the rest flush right."""
    rule = ["---" if i < left else "--:" for i in range(len(header))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def signed(value: float, form: str = ".0f") -> str:
    return format(value, f"+z{form}").replace("-", "−")
