"""`xvmqp demo`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from xvmqp.cli import options
from xvmqp.cli.output import note, print_json, print_table

TOLERANCE = 1e-4  # between the solvers' scores, of which the margin is 1


def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Figure 1: a .png, .pdf or .svg file.")
    ] = Path("xvmqp-figure1.png"),
    as_json: options.Json = False,
) -> None:
    """Solve Figure 1 with the oracle and XCHDM, draw it, and classify digits."""
    from xvmqp.experiments.figures.geometry import figure1
    from xvmqp.plots.style import check_destination, house_style, save

    check_destination(output)
    note("Solving. The first run also compiles the solver.")
    solvers = _solve_figure1()
    with house_style():
        path = save(figure1(), output).resolve()
    digits = _classify_digits()
    if as_json:
        print_json({"figure1": solvers, "figure": str(path), "digits": digits})
    else:
        _print(solvers, path, digits)
    if not solvers["agree"]:
        raise Exit(1)


def _solve_figure1() -> dict[str, Any]:
    import numpy as np

    from xvmqp.data.toy import streaks
    from xvmqp.experiments.figures.common import fitted, slant
    from xvmqp.experiments.figures.geometry import FIGURE1_ETA

    (X, y), runs, differences = streaks(), [], []
    for eta in (0, FIGURE1_ETA):
        models = [fitted(X, y, eta=eta, solver=solver) for solver in ("clarabel", "xchdm")]
        differences.append(np.ptp([model.decision_function(X) for model in models], axis=0))
        runs += [
            {
                "eta": eta,
                "solver": model.solver,
                "margin": model.margin_[0],
                "slant": slant(model.coef_[0]),
                "duality_ratio": model.duality_ratio_[0],
            }
            for model in models
        ]
    difference = np.max(differences)
    return {"runs": runs, "score_difference": difference, "agree": difference <= TOLERANCE}


def _classify_digits() -> dict[str, Any]:
    """The paper's kernel and stopping ratios, on digits small enough to ship with scikit-learn."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    from xvmqp.experiments.figures.common import PAPER_KERNEL, fitted

    X, y = load_digits(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
    runs = []
    for eta, ratio in ((0, 0.99), (1, 0.5)):
        model = fitted(X, y, eta=eta, ratio=ratio, **PAPER_KERNEL)
        errors = (model.predict(X_test) != y_test).sum()
        runs.append(
            {"eta": eta, "ratio": ratio, "errors": errors, "support_vectors": len(model.support_)}
        )
    return {"train": len(y), "test": len(y_test), "runs": runs}


def _print(solvers: dict[str, Any], path: Path, digits: dict[str, Any]) -> None:
    def name(run: dict[str, Any]) -> str:
        return f"{'XVM' if run['eta'] else 'SVM'}, eta = {run['eta']:g}"

    print("Figure 1's data, solved by the QP oracle (Clarabel) and by XCHDM\n")
    print_table(
        ("model", "solver", "margin", "slant (degrees)", "duality ratio"),
        [
            (
                name(run),
                run["solver"],
                f"{run['margin']:.9f}",
                f"{run['slant']:z.4f}",
                f"{run['duality_ratio']:.9f}",
            )
            for run in solvers["runs"]
        ],
        left=2,
    )
    verdict = "agree" if solvers["agree"] else "DISAGREE"
    print(f"\nThe solvers {verdict}: scores differ by at most {solvers['score_difference']:.1e}.")
    print(f"Figure 1 is in {path}")
    print(f"\nscikit-learn's digits, the paper's kernel K4, {digits['train']} training images\n")
    print_table(
        ("model", "stop at ratio", f"errors in {digits['test']}", "support vectors"),
        [(name(r), r["ratio"], r["errors"], r["support_vectors"]) for r in digits["runs"]],
    )
    print("\nSo few errors cannot rank the two; `xvmqp mnist` runs the paper's experiment.")
