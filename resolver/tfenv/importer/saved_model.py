"""A saved model, as a project that needs the versions which open it."""

from pathlib import Path

from tfenv.importer.model import Entry, Reading
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix
from tfenv.models.origin import read_model


def read_saved_model(reading: Reading, path: Path, matrix: Matrix) -> None:
    """The release that wrote it is tried first. A card may need a later one of its era."""
    model, origin = read_model(path, matrix), reading.shown(path)
    reading.files.append(origin)
    last = load_code_knowledge(matrix.folder).last_keras_2
    needs = ["h5py"] if model.stamps.format == "HDF5" else []
    if model.keras:
        needs += [f"keras=={model.keras}", "tensorflow"]
    elif model.tensorflow:
        line = min(model.tensorflow, max(release.line for release in matrix.releases.values()))
        is_of_keras_2 = model.needs_keras_2 and line <= last
        below = f",<{last.major}.{last.minor + 1}" if is_of_keras_2 else ""
        needs += [f"tensorflow>={line}{below}"]
        needs += ["tf-keras"] if model.needs_keras_2 and not below else []
        reading.tested.append(Entry("pip", f"tensorflow=={line}.*", origin))
    for text in needs:
        reading.add(Entry("pip", text, origin))
    reading.report(origin, "the model", f"written by {model.writer}")
    if model.python:
        reading.add(Entry("python", str(model.python), origin))
        reading.report(origin, "a Lambda layer", f"holds code for Python {model.python}")
