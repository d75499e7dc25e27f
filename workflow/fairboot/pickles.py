"""Open the models and results that any release pickled, wherever their classes have moved."""

import os
import pickle
from pathlib import Path
from typing import Any

from fairboot.errors import InputError

# Modules as a release had them, and as they are. Only what a pickle can hold is listed.
_MOVED = {
    "audit_result": "api.audit_result",
    "watching": "api.watching",
    "core.audit_options": "spec.audit_options",
    "core.column_specs": "spec.columns",
    "core.dataset_spec": "spec.dataset",
    "core.reading": "spec.reading",
    "core.table_spec": "spec.table",
    "core.watch_spec": "spec.watch",
    "stats.normal": "stats.estimators.normal",
    "stats.quantity_tables": "stats.estimators.estimated",
    "stats.verdicts": "core.standard",
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package, _, inside = module.partition(".")
        if package == "fairboot" and inside in _MOVED:
            module = f"fairboot.{_MOVED[inside]}"
        return super().find_class(module, name)


def load(path: str | os.PathLike) -> Any:
    """Open a result that this or any earlier release pickled. Trust it as you would trust code.

    Parameters
    ----------
    path
        The file that `pickle.dump` wrote.

    Returns
    -------
    object
        An `Audit`, a `Scan`, a `Monitor`, a plan or a model; or the list or dict of them that was
        pickled.
    """
    try:
        with Path(path).open("rb") as file:
            return _Unpickler(file).load()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"Cannot load {path} ({type(error).__name__}: {error}). It needs any modules of your"
            " own on the import path, and the versions of the libraries that it was saved with."
        ) from None
