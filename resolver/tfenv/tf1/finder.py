"""Decides what each module of TensorFlow and Keras is, under the layer."""

import os
import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, List, Optional

from . import api, base_keras, contrib, keras_paths, lacking, private
from .loaders import alias_spec, changed, filled_by, package_spec
from .settings import LACKING, SITE, SOURCE

# The folders below tensorflow that hold modules. Every other name is part of the public API.
_FOLDERS = ("_api", "_keras", "compiler", "contrib", "core", "examples", "python", "tools")
_WRITTEN_FOR_2 = (base_keras.NAME, "tensorflow_estimator.python")
_MENDS = {**base_keras.MENDS, **contrib.MENDS}
_NO_KERAS = "No module named 'keras'. To add it, run `tfenv create --with keras`."


def find_spec(name: str, path: Optional[List[str]]) -> Optional[ModuleSpec]:
    package = name.partition(".")[0]
    if name == "tensorflow":
        spec = PathFinder.find_spec(name)
        return filled_by(spec, api.fill) if spec and spec.origin else None
    if package == "tensorflow_core":
        return alias_spec(name, partial(import_module, name.replace(package, "tensorflow", 1)))
    if package in ("tensorflow", "tensorflow_estimator"):
        if not keras_paths.is_taken_over:  # While the build starts, it needs its own files.
            return _mended(name, _in_build(name, path))
        return _made_here(name) or _mended(name, _taken(name) or _in_build(name, path))
    return _standalone(name) if name == package else None


def _standalone(name: str) -> Optional[ModuleSpec]:
    """Keras, or a package of its time. A project's own copy comes first, as it would on 1.15."""
    found = PathFinder.find_spec(name)
    if (
        found
        and found.has_location
        and os.path.dirname(os.path.dirname(found.origin or "")) != SITE
    ):
        return found
    if name == "keras":
        missing = ModuleNotFoundError(_NO_KERAS, name=name)
        return _taken(name) or lacking.failing_spec(name, missing)
    return _taken(name)


def _made_here(name: str) -> Optional[ModuleSpec]:
    public = lacking.public_path(name)
    if name in private.UNUSABLE:
        return package_spec(name, lacking.fill_with_unusable)
    if public in LACKING:
        return lacking.failing_spec(name, ImportError(lacking.message(public)))
    if name in private.MOVED:
        return _mended(name, alias_spec(name, partial(import_module, private.MOVED[name])))
    return contrib.own_spec(name)


def _taken(name: str) -> Optional[ModuleSpec]:
    """From a published wheel. A folder there that is no package only holds single modules."""
    folder = os.path.join(SOURCE, *name.split(".")[:-1])
    spec = PathFinder.find_spec(name, [folder])
    return spec if spec and spec.has_location else None


def _in_build(name: str, path: Optional[List[str]]) -> Optional[ModuleSpec]:
    if name == base_keras.NAME:
        return base_keras.root_spec()
    if keras_paths.is_taken_over and f"{name}.".startswith(f"{keras_paths.ROOT}."):
        return keras_paths.spec_for(name)
    module = _public_module(name)
    if module:
        return alias_spec(name, lambda: module)
    return PathFinder.find_spec(name, path)


def _public_module(name: str) -> Optional[ModuleType]:
    parts = name.split(".")
    if parts[0] != "tensorflow" or parts[1] in _FOLDERS:
        return None
    found = getattr(sys.modules[".".join(parts[:-1])], parts[-1], None)
    return found if isinstance(found, ModuleType) else None


def _mended(name: str, spec: Optional[ModuleSpec]) -> Optional[ModuleSpec]:
    importer = base_keras.import_for_base if name.startswith(_WRITTEN_FOR_2) else None
    if spec and (importer or name in _MENDS or name in lacking.HOLDERS):
        return changed(spec, importer, partial(_mend, name))
    return spec


def _mend(name: str, module: Any) -> None:
    if name in _MENDS:
        _MENDS[name](module)
    if name in lacking.HOLDERS:
        lacking.explain_gaps(module, lacking.HOLDERS[name])
