"""`xvmqp explore`."""

import os
import sys
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from xvmqp.cli import options
from xvmqp.cli.output import note


def explore(
    data: Annotated[
        str, Option("--data", metavar="NAME", help="The toy set to begin with, such as moons.")
    ] = "streaks",
    kernel: options.Kernel = "linear",
    eta: Annotated[float, Option("--eta", help="Where the slider begins.")] = 0.0,
) -> None:
    """Open a window in which to move points and eta, and watch the XVM follow."""
    from matplotlib import pyplot

    try:
        figure = pyplot.figure("xvmqp explore", figsize=(11, 6.6))
    except ImportError as error:  # of a back end that the user named
        raise OSError(f"No window can be opened: {error}.") from None
    try:
        if figure.canvas.required_interactive_framework is None and not _in_browser():
            raise OSError(f"No window can be opened: {_what_is_missing()}")
        from xvmqp.plots.explorer import Explorer
        from xvmqp.plots.style import house_style

        note("Opening the window. The first run compiles the solver, which takes a while.")
        with house_style():
            explorer = Explorer(figure, data=data, kernel=kernel, eta=eta)
            pyplot.show()
            del explorer  # held until now, as matplotlib keeps only weak references to it
    finally:
        pyplot.close(figure)


def _in_browser() -> bool:
    import matplotlib

    return matplotlib.get_backend().lower() == "webagg"


def _what_is_missing() -> str:
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform == "linux" and not display:
        return (
            "there is no display (DISPLAY is not set). Run it on a desktop or through `ssh -X`; "
            "`xvmqp figures` needs no display."
        )
    if backend := os.environ.get("MPLBACKEND"):
        return f"MPLBACKEND is {backend}, which only writes files. Unset it."
    if not any(map(find_spec, ("_tkinter", "PyQt6", "PySide6", "PyQt5"))):
        return "Python has no window toolkit. Install Tk (python3-tk), or `pip install PyQt6`."
    return f"the display {display!r} does not answer, or matplotlibrc names a back end for files."
