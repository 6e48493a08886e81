"""`xvmqp train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from xvmqp.cli import options
from xvmqp.cli.output import note, print_json

if TYPE_CHECKING:
    from xvmqp.io.model_file.stored import Stored
    from xvmqp.io.readers.data_file import DataFile

# These describe one run and not the model, so --resume does not take them from the file.
PER_RUN = ("max_time", "max_iter", "cache_size", "n_jobs", "verbose")
GRIDS = ("etas", "Cs", "ratios", "gammas")


def train(
    context: typer.Context,
    data: options.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ] = None,
    label: options.Label = None,
    ignore: options.Ignore = None,
    keep: options.Keep = None,
    categorical: options.Categorical = None,
    standardize: options.Standardize = None,
    cv: Annotated[
        int | None,
        Option("--cv", min=2, metavar="FOLDS", help="Cross-validate on this many folds."),
    ] = None,
    tune: Annotated[
        bool,
        Option("--tune", help="Choose eta, C and ratio by cross-validation. --gammas adds gamma."),
    ] = False,
    etas: Annotated[Any, options.grid("--etas", options.parse_eta)] = None,
    Cs: Annotated[Any, options.grid("--Cs", float)] = None,
    ratios: Annotated[Any, options.grid("--ratios", float)] = None,
    gammas: options.Gammas = None,
    scoring: Annotated[
        str | None,
        Option("--scoring", metavar="NAME", help="What --tune and --cv measure, such as f1_macro."),
    ] = None,
    groups: Annotated[
        str | None,
        Option("--groups", metavar="COLUMN", help="Keep rows with one value of it in one fold."),
    ] = None,
    probability: Annotated[
        bool, Option("--probability", help="Calibrate probabilities on cross-validated scores.")
    ] = False,
    max_vectors: Annotated[
        int | None,
        Option("--max-vectors", min=1, metavar="N", help="Compress to N support vectors."),
    ] = None,
    max_time: options.MaxTime = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Go on from MODEL, with its settings unless others are given."),
    ] = False,
    eta: options.EtaOrAuto = "auto",
    C: options.C = 1.0,
    loss: options.Loss = "squared_hinge",
    kernel: options.Kernel = "rbf",
    degree: options.Degree = 3,
    gamma: options.Gamma = "scale",
    coef0: options.Coef0 = 0.0,
    normalize: options.Normalize = False,
    class_weight: Annotated[
        list[str] | None,
        Option(
            "--class-weight",
            metavar="LABEL=W",
            help="Scale C for a class; repeatable. Or `balanced`, to weigh all classes alike.",
        ),
    ] = None,
    solver: options.Solver = "xchdm",
    method: options.Method = "auto",
    stop: options.Stop = "ratio",
    ratio: options.Ratio = 0.999,
    threshold: options.Threshold = "primal",
    multiclass: options.Multiclass = "ovr",
    decoder: options.Decoder = "vote",
    slab_width: options.SlabWidth = None,
    max_iter: options.MaxIter = None,
    cache_size: options.CacheSize = "auto",
    n_jobs: options.NJobs = -1,
    header: options.Header = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    index_base: options.IndexBase = None,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train a model on a data file.

    Ctrl-C and --max-time save the model as far as it has got, and --resume goes on from there.
    A second Ctrl-C skips computing its duality ratio.
    """
    from xvmqp.cli.destination import check_model_destination
    from xvmqp.cli.fitting import TUNED, Fitting, Request
    from xvmqp.cli.reading import describe
    from xvmqp.cli.summary import print_summary
    from xvmqp.io.readers.files import read_data

    grid = {name: context.params[name] for name in GRIDS if context.params[name]}
    tune = tune or bool(grid)
    if output is None and (resume or tune or not cv):
        raise ValueError("Name the model file with -o MODEL. Only --cv alone needs none.")
    if scoring and not (cv or tune):
        raise ValueError("--scoring measures folds, so it needs --cv or --tune.")
    if groups and not (cv or tune or probability or resume):
        raise ValueError("--groups shapes folds, so it needs --cv, --tune or --probability.")
    if resume and tune:
        note("--resume goes on with the settings that were chosen, and does not tune again.")
        tune = False
        if not probability:
            cv = scoring = None
    if output is not None:
        check_model_destination(output, data)

    earlier = _model_to_resume(output) if output and resume else None
    reading = options.reading(context.params)
    groups = reading["groups"] = groups or (earlier.schema.groups if earlier else None)
    dataset = read_data(data, like=earlier.schema if earlier else None, resuming=True, **reading)
    if earlier:
        dataset = earlier.same_data(dataset)
        standardize = _standardized_before(earlier, dataset, standardize)
    params = _settings(context, dataset, earlier)
    fixed = {f"{name}s": [params[name]] for name in TUNED if options.was_given(context, name)}
    request = Request(
        params=params,
        transformer=earlier.transformer if earlier else dataset.transformer(standardize),
        output=output,
        earlier=earlier,
        grid=fixed | grid if tune else None,
        cv=cv,
        groups=groups,
        seed=seed,
        scoring=scoring,
        probability=probability or bool(earlier and earlier.has_probabilities),
        max_vectors=max_vectors,
    )
    fitting = Fitting(dataset, request)
    if not quiet:
        for line in describe(data, dataset, standardize):
            note(line)
        if tune and not gammas and kernel == "rbf":
            note("gamma is not tuned, and it often matters most. --gammas auto tunes it too.")
    fitting.run()

    result = _about(dataset, standardize) | fitting.result
    print_json(result) if as_json else print_summary(result)
    if result.get("interrupted"):
        raise KeyboardInterrupt


def _model_to_resume(path: Path) -> "Stored":
    from xvmqp.io.model_file.stored import Stored

    earlier = Stored.load(path)
    if earlier.estimator.compression_:
        raise ValueError(
            f"{path} is compressed, so it has no multipliers to go on from. Train without --resume."
        )
    return earlier


def _settings(context: typer.Context, data: "DataFile", earlier: "Stored | None") -> dict[str, Any]:
    """The estimator's arguments. One that was typed outranks that of an earlier model."""
    from xvmqp.cli.fitting import chosen_by
    from xvmqp.estimator.classifier import XVMClassifier

    known = XVMClassifier().get_params()
    params = {name: value for name, value in context.params.items() if name in known}
    params["class_weight"] = _class_weights(params["class_weight"], data)
    params["verbose"] = not context.params["quiet"]
    if earlier is None:
        return params
    stored = earlier.estimator.get_params() | chosen_by(earlier.estimator)
    kept = (name for name in params if name not in PER_RUN and not options.was_given(context, name))
    return params | {name: stored[name] for name in kept}


def _class_weights(entries: list[str] | None, data: "DataFile") -> str | dict[Any, float] | None:
    """`balanced`, or LABEL=WEIGHT entries, as the estimator's `class_weight`."""
    import numpy as np

    from xvmqp.io.readers.columns import listing
    from xvmqp.io.readers.data_file import respell

    if not entries:
        return None
    if list(entries) == ["balanced"]:
        return "balanced"
    targets = dict(zip(data.y.tolist(), data.targets.tolist(), strict=True))
    weights = {}
    for entry in entries:
        label, _, weight = entry.rpartition("=")
        try:
            weights[targets[respell(np.array([label]), list(targets))[0]]] = float(weight)
        except (KeyError, ValueError):
            raise ValueError(
                f"--class-weight {entry!r} is neither `balanced` nor LABEL=WEIGHT with one of "
                f"the labels {listing(data.schema.classes)}."
            ) from None
    return weights


def _standardized_before(earlier: "Stored", data: "DataFile", choice: bool | None) -> bool:
    was = earlier.is_standardized
    if choice is not None and choice != was and data.standardizes(True):
        raise ValueError(
            f"The stored model was trained {'with' if was else 'without'} --standardize."
        )
    return was


def _about(data: "DataFile", standardize: bool | None) -> dict[str, Any]:
    from xvmqp.tuning.evaluation import baseline_accuracy

    schema = data.schema
    about = {
        "rows": len(data.y),
        "features": schema.width,
        "classes": schema.classes,
        "standardized": data.standardizes(standardize),
        "left_out": schema.left_out,
        "baseline_accuracy": baseline_accuracy(data.codes),
    }
    if not schema.columns:
        return about
    return about | {
        "label": schema.label_name or str(schema.columns.index("y") + 1),
        "encoded": {data.name(j): words for j, words in schema.word_features.items()},
        "unlabelled": data.unlabelled,
        "filled": data.gaps.sum(),
    }
