"""The model file: an .npz archive with a JSON header and no pickle. See docs/model-file.md."""

import json
import os
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from xvmqp.io.archive import Arrays, read_arrays
from xvmqp.io.atomic import atomic_write
from xvmqp.io.model_file.codec import decode, encode
from xvmqp.io.model_file.migration import migrated
from xvmqp.io.model_file.state import from_state, to_state

FORMAT, VERSION = "xvmqp model", 3
MAX_BYTES = 2**35  # of the arrays, unpacked
# What Python raises on JSON that has not the expected structure.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Store a fitted model in a file that holds no code, and that every later release opens.

    Parameters
    ----------
    model : estimator
        An `XVMClassifier`, an `XVMClassifierCV`, or what `compress` returns. It may lie inside a
        ``CalibratedClassifierCV(ensemble=False)``, and at the end of a ``Pipeline`` of
        ``StandardScaler``, ``MinMaxScaler``, ``RobustScaler``, ``MaxAbsScaler``,
        ``VarianceThreshold``, ``SimpleImputer``, ``OneHotEncoder`` and ``ColumnTransformer`` steps.
    path : str or path
        The file is written under exactly this name. If that fails, an earlier file stays whole.

    Raises
    ------
    ValueError
        For what cannot be stored without pickle, such as a callable kernel, a subclass, an
        imputer's indicators, an encoder's infrequent categories, or columns chosen by a slice or
        a mask.
    OSError
        If the file cannot be written.

    Warns
    -----
    UserWarning
        If a ``scoring`` function or an unusual ``cv`` object is left out. No score depends on it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from xvmqp import XVMClassifier, load_model, save_model
    >>> model = XVMClassifier().fit([[0], [1]], ["no", "yes"])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, Path(folder, "model.xvm"))
    ...     print(*load_model(Path(folder, "model.xvm")).predict([[0.9]]))
    yes
    """
    arrays: Arrays = {}
    state = {name: encode(value, name, arrays) for name, value in to_state(model).items()}
    header = json.dumps({"format": FORMAT, "version": VERSION, **state}, allow_nan=False)
    arrays = {"header": np.frombuffer(header.encode(), np.uint8), **arrays}
    with atomic_write(path) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"The model is larger than the limit of {MAX_BYTES:,} bytes.")


def is_model_file(path: Path) -> bool:
    """Whether the file's header says so, in any version. The arrays are not read."""
    try:
        with path.open("rb") as file:
            header = read_arrays(file, MAX_BYTES, only="header")["header"]
        return bool(json.loads(header.tobytes())["format"] == FORMAT)
    except (FileNotFoundError, *MALFORMED):
        return False


def load_model(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save_model` or ``xvmqp train`` stored. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A model file of this release or of an earlier one.

    Returns
    -------
    estimator
        Of the class that was stored, with the same arguments, attributes and scores.

    Raises
    ------
    ValueError
        If the file is damaged, is no model file, or is from a later release.
    MemoryError
        If its arrays would not fit in the memory that is free.
    """
    foreign = ValueError(f"{path} is not an xvmqp model file.")
    with Path(path).open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            raise foreign
        try:
            arrays = read_arrays(file, MAX_BYTES)
        except ValueError as error:
            raise ValueError(f"{path} cannot be read as a model file: {error}") from None
    try:
        header = json.loads(arrays["header"].tobytes())
        kind, version = header.pop("format"), header.pop("version")
    except MALFORMED:
        raise foreign from None
    if kind != FORMAT or type(version) is not int or version < 1:
        raise foreign
    if version > VERSION:
        raise ValueError(
            f"{path} is a model file of version {version}, newer than the version {VERSION} "
            "that this release reads. Upgrade xvmqp."
        )
    try:
        state = {name: decode(value, arrays) for name, value in header.items()}
        with warnings.catch_warnings(action="ignore"):  # of the made-up rows in transformers.py
            return from_state(migrated(state, version))
    except NotImplementedError as error:
        raise ValueError(f"{path} cannot be opened here: {error}") from None
    except KeyError as error:
        raise ValueError(f"{path} is a damaged model file: it lacks {error}.") from None
    except MALFORMED as error:
        raise ValueError(f"{path} is a damaged model file: {error}") from None
