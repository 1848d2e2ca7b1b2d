"""Errors whose frames and objects show that the wrong Keras, or two of them, are in play."""

import re
from collections.abc import Iterator

from tfenv.base.values import line_of
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.facts import Facts
from tfenv.faults.failure import Raised
from tfenv.faults.frames import PROJECT
from tfenv.faults.log_knowledge import load_log_knowledge
from tfenv.faults.running import is_keras_3
from tfenv.matrix.model import Matrix

_BUILT_IN = "tensorflow.python.keras"
_PRINTED_OBJECT = re.compile(r"<(?:class ')?(tensorflow\.python\.keras|tf_keras|keras)\.")
# Only Keras 3 prints a layer or a tensor so.
_PRINTED_BY_KERAS_3 = re.compile(r"<\w{1,80} name=[\w.-]{1,80}, built=|<KerasTensor shape=")
_ABOUT_OBJECTS = ("TypeError", "ValueError", "AttributeError", "NotFoundError", "RuntimeError")


def keras_misfit(raised: Raised, facts: Facts, matrix: Matrix) -> Finding | None:
    if raised.kind not in _ABOUT_OBJECTS:
        return None
    finding = load_catalogue(matrix.folder).finding
    packages = sorted({*_keras_packages(raised), *_printed_packages(raised.message)})
    if len(packages) > 1:
        message = f"Objects of {packages[0]} and of {packages[1]} meet here, and do not fit."
        if "tf_keras" in packages:
            return finding("keras-3", message)._replace(change=Change(keras="2"))
        advice = "Import all of Keras in one way, such as from tensorflow.keras."
        return finding("keras-tf-version-skew", message)._replace(advice=advice, command=None)
    if private := private_keras_cause(raised, facts, matrix):
        return private
    older = load_log_knowledge(matrix).made_for_keras_2
    if not is_keras_3(facts, matrix) or packages != ["keras"]:
        return None
    if owner := next((frame.owner for frame in raised.frames if frame.owner in older), None):
        message = f"The package {owner} was made for Keras 2, and it runs with Keras 3."
        return finding("keras-3", message)
    if owner := _package_called_by_keras(raised, matrix):
        message = f"Keras 3 calls the package {owner}, which fails. It may be made for Keras 2."
        return finding("keras-3", message)
    return None


def private_keras_cause(raised: Raised, facts: Facts, matrix: Matrix) -> Finding | None:
    """Later releases keep a copy of their last own Keras, which shares nothing with tf.keras."""
    last = load_log_knowledge(matrix).last_with_own_keras
    if line_of(facts.releases[0]) <= last or _BUILT_IN not in _keras_packages(raised):
        return None
    message = f"The code uses {_BUILT_IN}, which after TensorFlow {last} is not tf.keras."
    finding = load_catalogue(matrix.folder).finding("keras-tf-version-skew", message)
    advice = f"Import tensorflow.keras in its place, or use TensorFlow {last}."
    return finding._replace(advice=advice, is_certain=False).cured_by(Change(tf=str(last)))


def _package_called_by_keras(raised: Raised, matrix: Matrix) -> str | None:
    """One whose layer, metric or callback raised the error itself."""
    owner = raised.owner
    is_importing = any(re.match(rf"(import|from) {owner}\b", each.source) for each in raised.frames)
    is_usual = owner in (PROJECT, "keras", *load_log_knowledge(matrix).used_by_keras)
    return None if is_importing or is_usual else owner


def _printed_packages(message: str) -> Iterator[str]:
    yield from _PRINTED_OBJECT.findall(message)
    if _PRINTED_BY_KERAS_3.search(message):
        yield "keras"


def _keras_packages(raised: Raised) -> Iterator[str]:
    for frame in raised.frames:
        if frame.owner in ("keras", "tf_keras"):
            yield frame.owner
        elif frame.owner == "tensorflow" and re.search(r"python[\\/]+keras", frame.path):
            yield _BUILT_IN
