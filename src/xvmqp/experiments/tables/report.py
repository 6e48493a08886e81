"""Our cells beside the paper's, as Markdown."""

from itertools import groupby

from xvmqp.experiments.markdown import page, stored, table
from xvmqp.experiments.paper import paper_cells
from xvmqp.experiments.tables.claims import Cells, verdicts
from xvmqp.experiments.tables.plan import plan

TITLES = {
    1: "Table 1: SVMs, one-vs-rest",
    2: "Table 2: one-vs-one, by the transductive rule",
    3: "Table 3: XVMs at η = 1, one-vs-rest",
}


def report(cells: Cells) -> str:
    some = next(iter(cells.values()))
    sizes = (
        f"Trained on {some['rows']:,} images and tested on {some['test_rows']:,}. A cell is "
        "errors / support vectors, with the paper's (on 60,000 and 10,000) in brackets."
    )
    sections = {
        "Verdicts": table(("the paper's claim", "verdict", "ours"), verdicts(cells), left=3),
        **{title: _paper_table(cells, number) for number, title in TITLES.items()},
        "One-vs-one decoders": _decoders(cells),
        "Other runs": _side_runs(cells),
        "Time": _times(cells),
    }
    filled = (f"## {title}\n\n{body}" for title, body in sections.items() if body.count("\n") > 1)
    return "\n\n".join([sizes, *filled])


def reproduction_page() -> str:
    """docs/reproduction.md."""
    return page("reproduction", report=report(stored("tables")))


def _paper_table(cells: Cells, number: int) -> str:
    columns: dict[str, None] = {}
    rows: dict[str, list[str]] = {}
    for paper in paper_cells():
        if paper.table == number and (ours := cells.get(paper.name)):
            stop = paper.stop if paper.stop == "hybrid" else f"ratio {paper.stop}"
            column = f"{paper.machine.upper()}, {stop}" if number == 2 else stop
            columns[column] = None
            rows.setdefault(paper.kernel_name, []).append(
                f"{ours['errors']} / {ours['support_vectors']:,} "
                f"({paper.errors} / {paper.support_vectors:,})"
            )
    return table(["kernel", *columns], ([kernel, *row] for kernel, row in rows.items()))


def _decoders(cells: Cells) -> str:
    rows = (
        [run.name, *(cells[name]["errors"] for name in names), cells[names[-1]]["decode_seconds"]]
        for run in plan()
        if run.part == "2" and (names := run.cell_names())[0] in cells
    )
    return table(("run", "Max Wins", "DAG", "transductive", "its seconds"), rows)


def _side_runs(cells: Cells) -> str:
    names = (name for run in plan() if run.part == "claims" for name in run.cell_names())
    rows = (
        [name, cell["errors"], f"{cell['support_vectors']:,}", cell["run_seconds"]]
        for name in names
        if (cell := cells.get(name))
    )
    return table(("run / stop / scores", "errors", "support vectors", "seconds to fit"), rows)


def _times(cells: Cells) -> str:
    rows = []
    for part, runs in groupby(plan(), lambda run: run.part):
        last = [cells[name] for run in runs if (name := run.cell_names()[-1]) in cells]
        if last:
            minutes = sum(cell["total_seconds"] for cell in last) / 60
            name = f"Table {part}" if part.isdigit() else "other runs"
            rows.append([name, len(last), f"{minutes:.1f}"])
    return table(("part", "runs", "minutes to train and test"), rows)
