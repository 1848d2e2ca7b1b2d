"""tf.contrib is 1.15's own Python, which tfenv takes from the published wheel.

Its compiled operations cannot load in another build. The files here supply those that have an
equal, and any other raises an error when it is called.
"""

import os
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any, Dict, Optional

from .. import lacking
from ..loaders import Mend, alias_spec, copy_names, package_spec
from ..settings import SOURCE

NAME = "tensorflow.contrib"
_FOLDER = os.path.join(SOURCE, "tensorflow", "contrib")
# The file here that stands for each module of compiled operations.
_OPERATIONS = {
    f"{NAME}.framework.python.ops.gen_variable_ops": "framework",
    f"{NAME}.image.ops.gen_image_ops": "image",
    f"{NAME}.memory_stats.ops.gen_memory_stats_ops": "memory_stats",
    f"{NAME}.seq2seq.ops.gen_beam_search_ops": "seq2seq",
}
# They need a TPU, and are built on the insides of Keras.
_UNUSABLE = (f"{NAME}.tpu.python.tpu.keras_support",)


def own_spec(name: str) -> Optional[ModuleSpec]:
    """For a module that is not taken from 1.15."""
    if name == NAME:
        return package_spec(name, _fill)
    if name in _OPERATIONS:
        return alias_spec(name, partial(import_module, f"{__name__}.{_OPERATIONS[name]}"))
    holder, _, last = name.rpartition(".")
    if holder == NAME and not os.path.isdir(os.path.join(_FOLDER, last)):
        return lacking.failing_spec(name, ImportError(lacking.message(name)))
    is_compiled = name.startswith(NAME) and last.startswith("gen_")
    if is_compiled or name in _UNUSABLE:
        return package_spec(name, lacking.fill_with_unusable)
    return None


def _fill(contrib: Any) -> None:
    """Each part loads on first use."""
    parts = sorted(name for name in os.listdir(_FOLDER) if not name.startswith("_"))

    def get(name: str) -> Any:
        if name not in parts:
            raise AttributeError(lacking.message(f"{NAME}.{name}"))
        return import_module(f"{NAME}.{name}")

    contrib.__path__ = [_FOLDER]
    contrib.__getattr__ = get
    contrib.__dir__ = lambda: parts


def _load_no_libraries(loader: Any) -> None:
    loader.load_op_library = lambda path: None


def _with_names_of(inner: str, part: Any) -> None:
    copy_names(import_module(f"{part.__name__}.{inner}"), part)


def _prune_only_contrib(all_util: Any) -> None:
    """contrib.framework prunes the module nest, of which the build needs more than 1.15 did."""
    prune = all_util.remove_undocumented

    def remove_undocumented(module_name: str, *arguments: Any, **keywords: Any) -> None:
        if not module_name.startswith("tensorflow.python."):
            prune(module_name, *arguments, **keywords)

    all_util.remove_undocumented = remove_undocumented


def _mirrored_strategy(module: Any) -> None:
    module.MirroredStrategy._collective_key_base = 0


MENDS: Dict[str, Mend] = {
    "tensorflow.python.util.all_util": _prune_only_contrib,
    f"{NAME}.util.loader": _load_no_libraries,
    f"{NAME}.distribute.python.mirrored_strategy": _mirrored_strategy,
    # 1.15 gives these parts' names to a module inside them.
    f"{NAME}.eager": partial(_with_names_of, "python.tfe"),
    f"{NAME}.optimizer_v2": partial(_with_names_of, "optimizer_v2_symbols"),
    f"{NAME}.summary": partial(_with_names_of, "summary"),
}
