"""Fills the module tensorflow with the API of 1.15, in place of the build's own __init__.py."""

import os
import sys
from importlib import import_module
from typing import Any

from . import arguments, base_keras, keras_paths, lacking, private, tf_keras
from .settings import VERSION

_FACTS = ("__git_version__", "__compiler_version__", "__cxx11_abi_flag__", "__monolithic_build__")


def fill(tf: Any) -> None:
    # A parent process that ran TensorFlow 2 has set this.
    os.environ.pop("TF2_BEHAVIOR", None)
    # 1.15 has no oneDNN, which adds in another order.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import_module("tensorflow.python")
    tf.compat = import_module("tensorflow._api.v2.compat")
    v1 = tf.compat.v1
    with import_module("tensorflow.python.util.deprecation").silence():
        v1.disable_v2_behavior()
    if os.environ.get("NVIDIA_TF32_OVERRIDE", "0") == "0":
        v1.config.experimental.enable_tensor_float_32_execution(False)
    for name, mend in private.MENDS.items():
        mend(import_module(name))
    for old, new in private.MOVED.items():
        if old in sys.modules:
            holder, _, name = old.rpartition(".")
            sys.modules[old] = vars(sys.modules[holder])[name] = import_module(new)
    _join_keras(v1)
    # The real one stays in tensorflow.python.framework.versions.
    v1.__version__ = v1.VERSION = v1.version.VERSION = VERSION
    v1.config.experimental_list_devices = import_module(
        "tensorflow.python.eager.context"
    ).list_devices
    _keep_the_type_of_images(v1.image)
    _keep_the_shape_of_transposed_convolutions()
    arguments.restore(v1)
    _export(v1, tf)
    _explain_gaps(tf)


def _join_keras(v1: Any) -> None:
    api = f"{base_keras.NAME}.api._v1.keras"
    v1.keras = import_module(api)
    v1.layers = import_module(f"{api}.__internal__.legacy.layers")
    v1.nn.rnn_cell = import_module(f"{api}.__internal__.legacy.rnn_cell")
    keras_paths.take_over()
    tf_keras.restore(v1.keras)


def _keep_the_type_of_images(image_api: Any) -> None:
    """1.15 standardises whole numbers on a scale up to 1, and gives whole numbers back."""
    standardise, convert = image_api.per_image_standardization, image_api.convert_image_dtype

    def per_image_standardization(image: Any) -> Any:
        image = sys.modules["tensorflow"].convert_to_tensor(image)
        return convert(standardise(convert(image, "float32")), image.dtype, saturate=True)

    image_api.per_image_standardization = per_image_standardization


def _keep_the_shape_of_transposed_convolutions() -> None:
    """1.15 takes the whole static shape from output_shape, and 2.x the batch from the input."""
    operations = import_module("tensorflow.python.ops.gen_nn_ops")
    as_shape = import_module("tensorflow.python.framework.tensor_util").constant_value_as_shape
    transposed = operations.conv2d_backprop_input

    def conv2d_backprop_input(*values: Any, **keywords: Any) -> Any:
        output = transposed(*values, **keywords)
        if not sys.modules["tensorflow"].executing_eagerly():
            output.set_shape(as_shape(output.op.inputs[0]))
        return output

    vars(operations)["conv2d_backprop_input"] = conv2d_backprop_input


def _export(v1: Any, tf: Any) -> None:
    names = {name: value for name, value in vars(v1).items() if not name.startswith("_")}
    names["compat"] = tf.compat
    vars(tf).update(names)
    for name in ("__version__", *_FACTS):
        setattr(tf, name, getattr(v1, name))
    tf.pywrap_tensorflow = import_module("tensorflow.python.pywrap_tensorflow")
    tf.contrib = import_module("tensorflow.contrib")
    tf.__all__ = [*names, "contrib", "__version__"]


def _explain_gaps(tf: Any) -> None:
    """For the modules that are loaded. The finder sees to those that come later."""
    for name, path in lacking.HOLDERS.items():
        module = sys.modules.get(name) or _loaded_attribute(tf, path)
        if module:
            lacking.explain_gaps(module, path)


def _loaded_attribute(module: Any, path: str) -> Any:
    for name in path.split(".")[1:]:
        module = module and vars(module).get(name)
    return module
