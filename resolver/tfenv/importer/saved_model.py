"""A saved model, as a project that needs the versions which open it."""

import sys
from collections.abc import Iterable
from pathlib import Path

from tfenv.importer.code import FRAMEWORKS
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
    _add_modules(reading, model.stamps.modules, origin, matrix)
    if model.python:
        reading.add(Entry("python", str(model.python), origin))
        reading.report(origin, "a Lambda layer", f"holds code for Python {model.python}")


def _add_modules(reading: Reading, modules: Iterable[str], origin: str, matrix: Matrix) -> None:
    """Only a package that tfenv knows is added, and never whatever a file names."""
    providers = load_code_knowledge(matrix.folder).providers
    for module in modules:
        if module in FRAMEWORKS or module in sys.stdlib_module_names:
            continue
        if module in providers:
            reading.add(Entry("pip", providers[module][0], origin))
            reason = f"adds {providers[module][0]}"
        else:
            reason = "is in your own code, or in a package that --with can add"
        reading.report(origin, f"a class of {module}", reason)
