"""`xvmqp figures`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def figures(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Such as figure1; all by default.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write them.")
    ] = Path("figures"),
) -> None:
    """Rebuild the project's figures, as PNG and PDF."""
    from xvmqp.experiments.figures import write_figures

    for path in write_figures(output, names or ()):
        print(path, flush=True)
