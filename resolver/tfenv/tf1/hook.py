"""Runs at every start of Python, so it imports the rest only when TensorFlow or Keras is."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_PACKAGES = (
    "tensorflow",
    "tensorflow_core",
    "tensorflow_estimator",
    "keras",
    "keras_applications",
    "keras_preprocessing",
)


class LayerFinder:
    @staticmethod
    def find_spec(
        name: str, path: "list[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        if name.partition(".")[0] not in _PACKAGES:
            return None
        from .finder import find_spec

        return find_spec(name, path)


def install() -> None:
    names = [getattr(finder, "__name__", "") for finder in sys.meta_path]
    if os.environ.get("TFENV_NO_TF1") or "LayerFinder" in names:
        return
    # Behind the hook that loads the CUDA libraries, and ahead of the search on the path.
    sys.meta_path.insert(names.index("PathFinder"), LayerFinder)  # type: ignore[arg-type]
