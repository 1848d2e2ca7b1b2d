"""Changes that --try can test, where the log itself shows no cause."""

from collections.abc import Iterator

from tfenv.faults.calls.own_errors import has_doubt_of_keras_3
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.explain import Explanation
from tfenv.matrix.model import Matrix


def experiments(explanation: Explanation, matrix: Matrix) -> Iterator[Finding]:
    """Keras 3 refuses much that Keras 2 took, and mostly in words that name no version."""
    keras = explanation.facts and explanation.facts.versions.get("keras")
    if not (keras and keras.major >= 3):
        return
    finding = load_catalogue(matrix.folder).finding
    if any(each.change.keras == "2" for each in explanation.findings):
        message = "tf-keras does not change what `import keras` gives, and an older release does."
        yield finding("keras-3", message)._replace(is_certain=False)
    if not any(frame.owner == "keras" for frame in explanation.frames):
        return
    if explanation.verdict == "unrecognised":
        doubt = "tfenv does not know this error."
    elif any(map(has_doubt_of_keras_3, explanation.findings)):
        doubt = "This error may be a mistake in the program."
    else:
        return
    message = f"{doubt} It comes from Keras 3, and Keras 2 may not give it."
    yield finding("keras-3", message)._replace(is_certain=False)
