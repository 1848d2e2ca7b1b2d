"""Errors for what TensorFlow 1.15 has and the layer does not."""

from importlib.machinery import ModuleSpec
from typing import Any, Dict, Set

from .loaders import package_spec
from .settings import LACKING

_WAYS_OUT = (
    "Either run the real TensorFlow 1 on the CPU, with "
    "`tfenv create --no-tf1-layer --tf 1.15 --cpu`, or replace this part of the code."
)
# These attributes import another module on first use.
_LAZY = {
    "tensorflow.estimator": "tensorflow_estimator.python.estimator.api._v1.estimator",
    "tensorflow.compat.v2.estimator": "tensorflow_estimator.python.estimator.api._v2.estimator",
    "tensorflow.compat.v2.keras": "tensorflow._keras.api._v2.keras",
}
# A module of the public API has another name inside the build.
_public_paths: Dict[str, str] = {}


def _by_holder() -> Dict[str, Set[str]]:
    names: Dict[str, Set[str]] = {}
    for path in LACKING:
        holder, _, name = path.rpartition(".")
        names.setdefault(holder, set()).add(name)
    return names


def _loaded_as(path: str) -> str:
    for public, real in _LAZY.items():
        if f"{path}.".startswith(f"{public}."):
            return real + path[len(public) :]
    return path


BY_HOLDER = _by_holder()
# By the name that a module is imported under, its path in BY_HOLDER.
HOLDERS = {_loaded_as(path): path for path in BY_HOLDER}


def message(name: str) -> str:
    return f"tfenv's TensorFlow 1 layer lacks {name}. {_WAYS_OUT}"


def explain_gaps(module: Any, path: str) -> None:
    """Makes each lacking name of the module at ``path`` raise an error that says so."""
    own = vars(module)
    earlier = own.get("__getattr__")

    def get(name: str) -> Any:
        if name in BY_HOLDER[path]:
            raise AttributeError(message(f"{path}.{name}"))
        if earlier:
            return earlier(name)
        raise AttributeError(f"module '{path}' has no attribute '{name}'")

    own["__getattr__"] = get
    # `from module import name` drops that error. In a package it then asks the finder.
    own.setdefault("__path__", [])
    _public_paths[module.__name__] = path


def public_path(name: str) -> str:
    holder, _, last = name.rpartition(".")
    return f"{_public_paths.get(holder, holder)}.{last}"


def failing_spec(name: str, error: ImportError) -> ModuleSpec:
    """It fails when it is imported, since callers of find_spec expect no error."""

    def fail(module: Any) -> None:
        raise error

    return package_spec(name, fail)


def unusable(name: str) -> type:
    """For what other modules import and seldom use. Calling it, or a subclass, is an error."""

    def fail(*arguments: Any, **keywords: Any) -> None:
        raise NotImplementedError(message(name))

    return type(name.rpartition(".")[2], (), {"__new__": fail})


def fill_with_unusable(module: Any) -> None:
    def get(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return unusable(f"{module.__name__}.{name}")

    module.__getattr__ = get
