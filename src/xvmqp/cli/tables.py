"""`xvmqp tables`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from xvmqp.cli import options
from xvmqp.cli.output import note, print_json

PARTS = ("1", "2", "3", "claims", "shuffles", "folds")
QUICK_ROWS, QUICK_TEST_ROWS = 300, 40


def tables(
    only: Annotated[
        list[str] | None,
        Option(
            metavar="PART",
            help="Table 1, 2 or 3; claims, the side claims' runs; shuffles, the best run on five "
            "orders of the rows; or folds, the cross-validation. Repeatable.",
        ),
    ] = None,
    results: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Where cells are saved and resumed from: tables.json, or tables-quick.json. Those "
            "made with other settings, data or solver code are run again.",
        ),
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help=f"Train on {QUICK_ROWS} images and test on {QUICK_TEST_ROWS}.")
    ] = False,
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Spread the runs over a Dask cluster. Install the dask extra here and on the "
            "workers. A run uses every core, so start one worker a machine, with --nthreads 1.",
        ),
    ] = None,
    stored: Annotated[
        bool, Option("--stored", help="Run nothing, and print the project's own results.")
    ] = False,
    data: options.MnistFolder = None,
    cache_size: options.CacheSize = "auto",
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Reproduce the paper's three tables on MNIST, and test its claims."""
    if unknown := set(only or ()) - set(PARTS):
        raise BadParameter(
            f"{unknown.pop()!r} is not one of {', '.join(PARTS)}.", param_hint="--only"
        )
    from xvmqp.data.mnist import load_mnist
    from xvmqp.experiments import markdown
    from xvmqp.experiments.tables.plan import plan
    from xvmqp.experiments.tables.report import report, reproduction_page
    from xvmqp.experiments.tables.runner import complete

    if stored:
        print_json(markdown.stored("tables")) if as_json else print(reproduction_page(), end="")
        return
    X, y, X_test, y_test = load_mnist(data)
    rows, test_rows = (QUICK_ROWS, QUICK_TEST_ROWS) if quick else (None, None)
    cells = complete(
        results or Path("tables-quick.json" if quick else "tables.json"),
        [run for run in plan() if run.part in (only or PARTS)],
        (X[:rows], y[:rows], X_test[:test_rows], y_test[:test_rows]),
        scheduler=scheduler,
        cache_size=cache_size,
        tell=(lambda message: None) if quiet else note,
    )
    print_json(cells) if as_json else print(report(cells))
