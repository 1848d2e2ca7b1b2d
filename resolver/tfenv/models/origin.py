"""From what a saved model records to the versions that can open it, by models.toml."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.values import line_of, text_or_none
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.files import MatrixFiles
from tfenv.matrix.model import Matrix
from tfenv.models.files import Stamps, read_stamps


class SavedModel(NamedTuple):
    """It was written by the line ``tensorflow``, or by one since ``first_tensorflow``.

    ``keras`` is set where that was a package of its own. ``python`` can run its Lambda layers.
    """

    stamps: Stamps
    tensorflow: Version | None
    keras: Version | None
    python: SpecifierSet | None
    needs_keras_2: bool
    first_tensorflow: Version | None = None

    @property
    def writer(self) -> str:
        if self.stamps.tensorflow:
            return f"TensorFlow {self.stamps.tensorflow}"
        lines = dict.fromkeys(map(str, filter(None, (self.first_tensorflow, self.tensorflow))))
        inside = f", the tf.keras of TensorFlow {' to '.join(lines)}" if lines else ""
        return f"Keras {self.stamps.keras}{inside}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": self.stamps.format,
            "keras": self.stamps.keras,
            "tensorflow": self.stamps.tensorflow or text_or_none(self.tensorflow),
            "python": text_or_none(self.python),
        }


def read_model(path: Path, matrix: Matrix) -> SavedModel:
    stamps, files = read_stamps(path), MatrixFiles(matrix.folder)
    table = files.open("models.toml")
    files.evidence(table)
    pythons = table.texts("bytecode").items()
    code = (stamps.code or b"").hex()
    python = next(
        (SpecifierSet(versions) for start, versions in pythons if re.match(start, code)), None
    )
    version = Version((stamps.keras or stamps.tensorflow or "").removesuffix("-tf"))
    last_with_keras_2 = load_code_knowledge(matrix.folder).last_keras_2
    if stamps.tensorflow:
        # Keras 3 cannot load what Keras 2 saved in this format.
        is_of_keras = ((path if path.is_dir() else path.parent) / "keras_metadata.pb").exists()
        needs_keras_2 = is_of_keras or line_of(version) <= last_with_keras_2
        return SavedModel(stamps, line_of(version), None, None, needs_keras_2)
    if span := table.texts("tf_keras").get(str(stamps.keras)):
        lines = [Version(line) for line in span.split("..")]
        return SavedModel(stamps, lines[-1], None, python, True, lines[0])
    if table.get("follows_tensorflow", Version) <= version < Version("3"):
        return SavedModel(stamps, line_of(version), None, python, True)
    return SavedModel(stamps, None, version, python, version.major < 3)
