"""1.15's private paths to Keras, layers and cells, all leading to one set of classes.

The build has two sets: Keras's own, and an incomplete copy in tensorflow.python.keras.
isinstance fails between them, so the copy is taken out of reach.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, List, Optional

from . import base_keras
from .loaders import alias_spec, copy_names, package_spec

ROOT = "tensorflow.python.keras"
_API = "api._v1.keras"
_LAYERS = f"{_API}.layers"
_LEGACY = "legacy_tf_layers"
_CELLS = ["layers.rnn.legacy_cell_wrappers", "layers.rnn.legacy_cells"]

# Each path below ROOT that has moved, with the modules that now hold its names. The last wins.
_MOVED = {
    "": ["", _API],
    "datasets": [],
    "engine": ["engine.base_layer", "engine.input_layer", "engine.input_spec", "utils.layer_utils"],
    "engine.base_layer": ["engine.input_spec", "engine.base_layer"],
    "engine.network": ["engine.functional"],
    "engine.saving": ["saving.hdf5_format", "saving.model_config", "saving.save"],
    "engine.training_arrays": ["engine.training_arrays_v1"],
    "engine.training_generator": ["engine.training_generator_v1"],
    "engine.training_utils": ["engine.training_utils", "engine.training_utils_v1"],
    "initializers": [f"{_API}.initializers"],
    "layers": ["engine.input_spec", _LAYERS],
    "layers.advanced_activations": [_LAYERS],
    "layers.convolutional": [_LAYERS, "layers.convolutional.base_conv"],
    "layers.convolutional_recurrent": [_LAYERS, "layers.rnn.base_conv_rnn"],
    "layers.core": [_LAYERS],
    "layers.cudnn_recurrent": [_LAYERS],
    "layers.dense_attention": [_LAYERS, "layers.attention.base_dense_attention"],
    "layers.embeddings": [_LAYERS],
    "layers.local": [_LAYERS],
    "layers.merge": [_LAYERS, "layers.merging.base_merge"],
    "layers.noise": [_LAYERS],
    "layers.normalization": [_LAYERS],
    "layers.normalization_v2": ["layers.normalization.batch_normalization"],
    "layers.pooling": [_LAYERS, "layers.pooling.base_pooling1d", "layers.pooling.base_pooling2d"],
    "layers.recurrent": ["layers.rnn.dropout_rnn_cell_mixin", _LAYERS],
    "layers.recurrent_v2": ["layers.rnn.gru", "layers.rnn.lstm"],
    "layers.wrappers": [_LAYERS],
    "metrics": ["metrics", "metrics.base_metric"],
    "models": ["models", f"{_API}.models"],
    "optimizer_v2": [],
    "optimizer_v2.learning_rate_schedule": ["optimizers.schedules.learning_rate_schedule"],
    "optimizers": ["optimizers", "optimizers.optimizer_v1"],
    "saving": ["saving.hdf5_format", "saving.model_config", "saving.save"],
    "utils": ["utils.layer_utils", f"{_API}.utils"],
    "utils.tf_utils": ["utils.control_flow_util", "utils.tf_utils"],
    "wrappers": [],
}
_OTHER_PATHS = {
    "tensorflow.python.layers.base": [f"{_LEGACY}.base", "engine.input_spec"],
    "tensorflow.python.layers.convolutional": [f"{_LEGACY}.convolutional"],
    "tensorflow.python.layers.core": [f"{_LEGACY}.core"],
    "tensorflow.python.layers.layers": [f"{_API}.__internal__.legacy.layers"],
    "tensorflow.python.layers.normalization": [f"{_LEGACY}.normalization"],
    "tensorflow.python.layers.pooling": [f"{_LEGACY}.pooling"],
    "tensorflow.python.ops.rnn_cell": _CELLS,
    "tensorflow.python.ops.rnn_cell_impl": _CELLS,
}
_RENAMED = {
    "engine.network": {"Network": "Functional"},
    "layers.convolutional": {"Deconvolution2D": "Conv2DTranspose"},
}
# Python would otherwise empty the modules, whose classes the build still uses.
_replaced: List[Any] = []
is_taken_over = False


def take_over() -> None:
    global is_taken_over
    for path, sources in _OTHER_PATHS.items():
        _fill(sources, import_module(path))
    copies = [name for name in sys.modules if f"{name}.".startswith(f"{ROOT}.")]
    _replaced.extend(sys.modules.pop(name) for name in copies)
    is_taken_over = True
    import_module(ROOT)


def spec_for(name: str) -> Optional[ModuleSpec]:
    path = name[len(ROOT) + 1 :]
    if path in _MOVED:
        return package_spec(name, partial(_fill_package, _MOVED[path]))
    target = _in_keras(f"optimizers.{path}" if path.startswith("optimizer_v2.") else path)
    try:
        exists = find_spec(target)
    except ModuleNotFoundError:  # What should hold it is no package.
        return None
    return alias_spec(name, partial(import_module, target)) if exists else None


def _in_keras(path: str) -> str:
    return f"{base_keras.NAME}.{path}".rstrip(".")


def _fill(sources: List[str], module: Any) -> None:
    for source in sources:
        copy_names(import_module(_in_keras(source)), module)


def _fill_package(sources: List[str], module: Any) -> None:
    _fill(sources, module)
    path = module.__name__[len(ROOT) + 1 :]
    for old, new in _RENAMED.get(path, {}).items():
        setattr(module, old, getattr(module, new))
    # Its own modules are found under their old paths, on first use.
    for name, value in list(vars(module).items()):
        if isinstance(value, ModuleType) and value.__name__.startswith(base_keras.NAME):
            delattr(module, name)
    module.__all__ = [name for name in vars(module) if not name.startswith("_")]
    module.__getattr__ = partial(_inner_module, module.__name__)


def _inner_module(package: str, name: str) -> Any:
    if name.startswith("__") or not find_spec(f"{package}.{name}"):
        raise AttributeError(f"module '{package}' has no attribute '{name}'")
    return import_module(f"{package}.{name}")
