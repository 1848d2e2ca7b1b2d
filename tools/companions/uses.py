"""Runs inside a built environment: uses.py companions|names WORD... prints a JSON object."""

import importlib
import json
import subprocess
import sys
from typing import Any, Callable, Dict, Optional

import numpy as np
import tensorflow as tf


def value(tensor: Any) -> Any:
    return tensor.numpy() if hasattr(tensor, "numpy") else tf.Session().run(tensor)


def fit(keras: Any) -> None:
    model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(2,))])
    model.compile("sgd", "mse")
    assert np.isfinite(model.fit(np.eye(2), np.ones(2), verbose=0).history["loss"][0])


def probability(tfp: Any) -> None:
    assert abs(value(tfp.distributions.Normal(0.0, 1.0).cdf(0.0)) - 0.5) < 1e-6


def addons(tfa: Any) -> None:
    assert value(tfa.activations.sparsemax(tf.constant([[0.0, 9.0]]))).tolist() == [[0, 1]]


def text(module: Any) -> None:
    assert value(module.WhitespaceTokenizer().tokenize(["a b"]).flat_values).tolist() == [
        b"a",
        b"b",
    ]


def io(tfio: Any) -> None:
    # From 0.17 or so, only a call loads the compiled kernels.
    if hasattr(getattr(tfio, "audio", None), "resample"):
        assert value(tfio.audio.resample(tf.zeros((800, 1)), 8000, 4000)).shape == (400, 1)


def hub(module: Any) -> None:
    assert module.Module if tf.__version__.startswith("1.") else module.KerasLayer


def datasets(tfds: Any) -> None:
    # Not a builder, which would ask a server about its data set.
    features = tfds.features.FeaturesDict({"label": tfds.features.ClassLabel(names=["a", "b"])})
    assert features.encode_example({"label": "b"}) == {"label": 1}


def tensorboard(module: Any) -> None:
    command = [sys.executable, "-m", "tensorboard.main", "--help"]
    subprocess.check_output(command, stderr=subprocess.STDOUT)


USES: Dict[str, Callable[[Any], None]] = {
    "keras": fit,
    "tf-keras": fit,
    "tensorflow-probability": probability,
    "tensorflow-addons": addons,
    "tensorflow-text": text,
    "tensorflow-io": io,
    "tensorflow-hub": hub,
    "tensorflow-datasets": datasets,
    "tensorboard": tensorboard,
}


def fault_of(package: str) -> Optional[str]:
    try:
        USES[package](importlib.import_module(package.replace("-", "_")))
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:300]
    return None


if __name__ == "__main__":
    print("\n" + json.dumps({word: fault_of(word) for word in sys.argv[1:]}))
