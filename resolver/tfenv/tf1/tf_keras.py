"""What tf.keras has in 1.15, and the build's Keras has dropped or changed."""

import re
from contextlib import nullcontext
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from . import base_keras
from .keras_paths import ROOT
from .lacking import unusable
from .settings import KERAS_VERSION


def restore(keras: Any) -> None:
    keras.__version__ = KERAS_VERSION
    _use_taken_files(keras)
    _name_variables_as_before()
    _fuse_only_images(keras.layers.BatchNormalization)
    _keep_the_sign_of_cosine(keras)
    _start_adagrad_at_zero(keras.optimizers.Adagrad)
    _inner("backend").batch_dot = keras.backend.batch_dot = batch_dot
    _inner("engine.base_layer_v1").Layer.apply = apply
    keras.Sequential.predict_proba = predict_proba
    keras.Sequential.predict_classes = predict_classes


def _inner(path: str) -> Any:
    return import_module(f"{base_keras.NAME}.{path}")


def _use_taken_files(keras: Any) -> None:
    """The build's networks have other layers, and it transforms images along other axes."""
    lazy = import_module("tensorflow.python.util.lazy_loader").LazyLoader
    for name in ("applications", "preprocessing"):
        setattr(keras, name, lazy(name, vars(keras), f"{ROOT}.api._v1.keras.{name}"))
    private_utils: Any = import_module(f"{ROOT}.utils")
    for utils in (keras.utils, private_utils):
        utils.multi_gpu_model = import_module(f"{ROOT}.utils.multi_gpu_utils").multi_gpu_model
        utils.HDF5Matrix = import_module(f"{ROOT}.utils.io_utils").HDF5Matrix
    # contrib.keras imports it.
    name = "convert_all_kernels_in_model"
    setattr(_inner("utils.layer_utils"), name, unusable(f"tensorflow.keras.utils.{name}"))


def _name_variables_as_before() -> None:
    # A recurrent layer's cell has no scope of its own: lstm/kernel, not lstm/lstm_cell/kernel.
    for module in (_inner("layers.rnn.base_rnn"), _inner("layers.rnn.stacked_rnn_cells")):
        module.backend = _Unscoped(backend=module.backend)
    utils = _inner("utils.generic_utils")
    snake_case = utils.to_snake_case
    # A capital before a digit begins a word too: ConvLSTM2D is conv_lst_m2d.
    utils.to_snake_case = lambda name: snake_case(re.sub(r"(?<=[^a-z])(?=[A-Z][0-9])", "_", name))


class _Unscoped(SimpleNamespace):
    name_scope = nullcontext

    def __getattr__(self, name: str) -> Any:
        return getattr(self.backend, name)


def _fuse_only_images(batch_normalization: Any) -> None:
    """The fused kernel keeps another moving variance, and 1.15 does not use it for volumes."""
    build = batch_normalization.build

    def build_as_in_1_15(self: Any, input_shape: Any) -> None:
        if len(input_shape) == 5:
            self.fused = False
        build(self, input_shape)

    batch_normalization.build = build_as_in_1_15


def _keep_the_sign_of_cosine(keras: Any) -> None:
    """The build negates it where it is a loss."""
    similarity = _inner("metrics").cosine_similarity

    def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
        return similarity(y_true, y_pred, axis)

    for module in (_inner("losses"), keras.losses, keras.metrics):
        module.cosine = module.cosine_proximity = cosine_proximity
    _inner("losses").cosine_similarity = keras.losses.cosine_similarity = cosine_proximity


def _start_adagrad_at_zero(adagrad: Any) -> None:
    """Where it is asked for by its name."""
    from_config = adagrad.from_config.__func__

    def with_zero(kind: Any, config: Any, custom_objects: Any = None) -> Any:
        return from_config(kind, {"initial_accumulator_value": 0.0, **config}, custom_objects)

    adagrad.from_config = classmethod(with_zero)


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """A product of matrices, in which every axis but the last two is part of the batch."""
    tf = import_module("tensorflow")
    x, y = tf.convert_to_tensor(x), tf.convert_to_tensor(y)
    x_rank, y_rank = len(x.shape), len(y.shape)
    rank, added = max(x_rank, y_rank), abs(x_rank - y_rank)
    axes = (x_rank - 1, y_rank - 2) if axes is None else axes
    x_axis, y_axis = (axes, axes) if isinstance(axes, int) else axes
    x, y = (each[(..., *[None] * (rank - len(each.shape)))] for each in (x, y))
    if rank == 2:
        product = tf.reduce_sum((x if x_axis == y_axis else tf.transpose(x)) * y, y_axis)
    else:
        product = tf.matmul(x, y, adjoint_a=x_axis != rank - 1, adjoint_b=y_axis == rank - 1)
    first_added = x_rank + y_rank - 3 if x_rank > y_rank else x_rank - 1
    if added:
        product = tf.squeeze(product, list(range(first_added, first_added + added)))
    return product[:, None] if len(product.shape) == 1 else product


def apply(self: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Any:
    return self(inputs, *arguments, **keywords)


def predict_proba(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    return self.predict(x, batch_size, verbose)


def predict_classes(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    scores = self.predict(x, batch_size, verbose)
    is_binary = scores.shape[-1] == 1
    return (scores > 0.5).astype("int32") if is_binary else scores.argmax(axis=-1)
