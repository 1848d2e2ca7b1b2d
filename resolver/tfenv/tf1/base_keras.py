"""The build's own Keras, moved out of the way: `keras` is the project's standalone one.

It supplies tf.keras, tf.layers and the RNN cells. Its files stay as they are, and each of its
imports of `keras` is led to the new name.
"""

import builtins
import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import Any, Optional, Sequence

from .lacking import failing_spec
from .settings import SITE

# Below tensorflow and ending in keras, since AutoGraph and Keras test the names of modules.
NAME = "tensorflow._keras"
_REPLACED = (
    "tfenv's TensorFlow 1 layer needs the package keras that came with TensorFlow, and it was "
    "replaced. Run `tfenv doctor --fix`. To choose a standalone Keras, run "
    "`tfenv create --with keras==VERSION`."
)


def moved(name: str) -> str:
    return NAME + name[len("keras") :] if name.partition(".")[0] == "keras" else name


def root_spec() -> Optional[ModuleSpec]:
    folder = os.path.join(SITE, "keras")
    if not os.path.isdir(os.path.join(folder, "api", "_v1")):
        return failing_spec(NAME, ImportError(_REPLACED))
    return spec_from_file_location(NAME, os.path.join(folder, "__init__.py"))


def import_for_base(
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Optional[Sequence[str]] = (),
    level: int = 0,
) -> Any:
    """Imports for Keras and Estimator, which are written for TensorFlow 2."""
    if level:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(moved(name), globals, locals, fromlist)
    if name == "tensorflow" and not fromlist:
        return module.compat.v2
    return sys.modules[NAME] if moved(name) != name and not fromlist else module


def _redirect_lazy_loader(module: Any) -> None:
    """These import by a name in a string, and so get past ``import_for_base``."""
    construct = module.LazyLoader.__init__

    def redirected(self: Any, local: str, parent: Any, name: str, *more: Any, **named: Any) -> None:
        construct(self, local, parent, moved(name), *more, **named)

    module.LazyLoader.__init__ = redirected


def _without_warnings(module: Any) -> None:
    """The wrapper warns of each 1.x name, and would hide the layer's errors for lacking ones."""

    class Unwrapped(module.TFModuleWrapper):  # type: ignore[misc]
        def __new__(cls, wrapped: Any, *arguments: Any, **keywords: Any) -> Any:
            return wrapped

    module.TFModuleWrapper = Unwrapped


MENDS = {
    "tensorflow.python.util.lazy_loader": _redirect_lazy_loader,
    "tensorflow.python.util.module_wrapper": _without_warnings,
    f"{NAME}.utils.generic_utils": _redirect_lazy_loader,
}
