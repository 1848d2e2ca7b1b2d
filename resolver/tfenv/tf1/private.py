"""Private names and paths of 1.15 that the build has dropped or moved."""

import os
import sys
from importlib import import_module
from typing import Any

from . import lacking
from .loaders import copy_names

_PYTHON = "tensorflow.python"
# By old path. The build's own forwarding modules print a warning, and lack some names.
MOVED = {
    f"{_PYTHON}.{old}": f"{_PYTHON}.{new}"
    for old, new in {
        "distribute.all_reduce": "distribute.v1.all_reduce",
        "training.checkpoint_management": "checkpoint.checkpoint_management",
        "training.tracking.base": "trackable.base",
        "training.tracking.data_structures": "trackable.data_structures",
        "training.tracking.graph_view": "checkpoint.graph_view",
        "training.tracking.layer_utils": "trackable.layer_utils",
        "training.tracking.python_state": "trackable.python_state",
        "training.tracking.util": "checkpoint.checkpoint",
    }.items()
}
# tf.contrib imports these for parts that are seldom used.
UNUSABLE = (
    "tensorflow.tools.graph_transforms",
    f"{_PYTHON}.eager.execution_callbacks",
    f"{_PYTHON}.estimator.canned.boosted_trees",
    "tensorflow_estimator.contrib.estimator.python.estimator.boosted_trees",
)


def _python(name: str) -> Any:
    return import_module(f"{_PYTHON}.{name}")


def _package(python: Any) -> None:
    """In 1.15 it also holds the public names."""

    def get(name: str) -> Any:
        path = os.path.join(python.__path__[0], name)
        if not name.startswith("_") and (os.path.isdir(path) or os.path.isfile(f"{path}.py")):
            return _python(name)
        public = vars(sys.modules["tensorflow"])
        if name.startswith("_") or name not in public:
            raise AttributeError(f"module '{_PYTHON}' has no attribute '{name}'")
        return public[name]

    python.__getattr__ = get


def _pywrap(pywrap: Any) -> None:
    """One compiled module became many."""
    copy_names(_python("client.pywrap_tf_session"), pywrap)
    reader = _python("training.py_checkpoint_reader")
    pywrap.NewCheckpointReader = reader.NewCheckpointReader
    pywrap.CheckpointReader = reader.CheckpointReader
    pywrap.EventsWriter = _python("client._pywrap_events_writer").EventsWriter
    pywrap.IsGoogleCudaEnabled = _python("util._pywrap_util_port").IsGoogleCudaEnabled


def _ops(ops: Any) -> None:
    tensor_like = _python("types.internal").NativeObject
    dense = _python("types.core").Tensor
    registered = [dense]

    def register_dense_tensor_like_type(tensor_type: type) -> None:
        registered.append(tensor_type)

    # Standalone Keras asks the first for sparse tensors, and the second for variables.
    ops._TensorLike = tensor_like
    ops.is_dense_tensor_like = lambda value: isinstance(value, tuple(registered))
    ops.register_dense_tensor_like_type = register_dense_tensor_like_type
    # Shapes have come from the compiled operation since 1.0.
    ops.RegisterShape = lambda name: lambda function: function


def _tensor_shape(module: Any) -> None:
    module.scalar = lambda: module.TensorShape([])
    module.vector = lambda length: module.TensorShape([length])
    module.matrix = lambda rows, cols: module.TensorShape([rows, cols])


def _op_def_registry(registry: Any) -> None:
    def get_registered_ops() -> Any:
        listing = import_module("tensorflow.core.framework.op_def_pb2").OpList()
        session = _python("client.pywrap_tf_session")
        listing.ParseFromString(session.TF_GetBuffer(session.TF_GetAllOpList()))
        return {definition.name: definition for definition in listing.op}

    registry.get_registered_ops = get_registered_ops


def _context(context: Any) -> None:
    context.list_devices = lambda: context.context().devices()


def _renamed(**old_to_new: str) -> Any:
    def mend(module: Any) -> None:
        for old, new in old_to_new.items():
            setattr(module, old, getattr(module, new))

    return mend


def _with_unusable(name: str) -> Any:
    return lambda module: setattr(module, name, lacking.unusable(f"{module.__name__}.{name}"))


MENDS = {
    _PYTHON: _package,
    f"{_PYTHON}.pywrap_tensorflow": _pywrap,
    f"{_PYTHON}.data.ops.iterator_ops": _renamed(IteratorV2="OwnedIterator"),
    f"{_PYTHON}.data.util.nest": _renamed(is_sequence="is_nested"),
    f"{_PYTHON}.distribute.parameter_server_strategy": _renamed(
        ParameterServerStrategy="ParameterServerStrategyV1"
    ),
    f"{_PYTHON}.eager.context": _context,
    f"{_PYTHON}.framework.common_shapes": _with_unusable("call_cpp_shape_fn"),
    f"{_PYTHON}.framework.op_def_registry": _op_def_registry,
    f"{_PYTHON}.framework.ops": _ops,
    f"{_PYTHON}.framework.tensor_shape": _tensor_shape,
    f"{_PYTHON}.ops.summary_ops_v2": _with_unusable("create_db_writer"),
}
