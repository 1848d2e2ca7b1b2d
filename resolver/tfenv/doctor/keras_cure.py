"""Which way to Keras 2 suits the code that failed."""

from collections.abc import Sequence
from pathlib import Path

from tfenv.doctor.failing_files import source_of
from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.parsing.frames import Frame
from tfenv.importer.uses import imports_of
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix


def with_way_to_keras_2(
    finding: Finding, frames: Sequence[Frame], folder: Path, matrix: Matrix
) -> Finding:
    """tf-keras takes the place of tf.keras alone, so `import keras` needs an older release."""
    if finding.change != Change(keras="2") or not finding.is_problem:
        return finding
    sources = filter(None, (source_of(frame, folder) for frame in frames))
    imports = (each for source in sources for each in imports_of(source))
    if not any(each.module == "keras" and not each.is_guarded for each in imports):
        return finding
    last = load_code_knowledge(matrix.folder).last_keras_2
    advice = f"The code imports keras itself, which is Keras 2 only up to TensorFlow {last}."
    return finding._replace(advice=advice).cured_by(Change(tf=str(last)))
