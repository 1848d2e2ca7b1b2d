"""The names in a project's code that TensorFlow 1.15 has, and the TensorFlow 1 layer does not."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from tfenv.importer.code import CodeFile
from tfenv.importer.model import Gap
from tfenv.matrix.tf1 import load_layer_names, load_tf1_layer


def uncovered_uses(files: Sequence[CodeFile], matrix_folder: Path) -> list[Gap]:
    """The first place of each in each file, the main code first."""
    lacking = {*load_layer_names(matrix_folder).lacking, *load_tf1_layer(matrix_folder).unusable}
    gaps = []
    for file in sorted(files, key=lambda file: not file.is_main):
        first: dict[str, int] = {}
        for use, offset in file.modules.get("tensorflow", {}).items():
            paths = accumulate(use.name.split("."), "{}.{}".format)
            if name := next((path for path in paths if path in lacking), None):
                first.setdefault(name, offset)
        reason = "the TensorFlow 1 layer lacks it"
        gaps += [Gap(name, file.source.origin(offset), reason) for name, offset in first.items()]
    return gaps
