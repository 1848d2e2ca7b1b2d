"""Each public function that takes one or two plain tensors, and each simple layer of tf.keras.

Many of these cases are errors on 1.15, and then they do not count.
"""

import contextlib
import inspect
import re
from functools import partial

import tensorflow as tf
from harness import floats, whole
from tensorflow.python.util import tf_decorator

MODULES = (
    "math nn image linalg signal losses keras.backend keras.losses keras.metrics keras.activations"
)
# These draw numbers, have side effects, or leave the order or the sign of their results open.
LEFT_OUT = re.compile(
    "random|dropout|sampler|assert|print|^set_|^enable|^disable|_ordering|truncated|learning_phase|"
    "session|^get|uid|manual|serial|placeholder|variable|name_scope|eig|svd|^qr|sqrtm|logm|encode|total_loss"
)
INPUTS = {
    "matrix": lambda seed: tf.sigmoid(floats(3, 3, seed=seed)) + tf.eye(3) / 9,
    "logits": lambda seed: floats(2, 3, seed=seed) * 4,
    "image": lambda seed: tf.sigmoid(floats(2, 4, 4, 3, seed=seed)),
    "bytes": lambda seed: tf.cast(whole(255, 4, 4, 3, seed=seed), tf.uint8),
}


def required(function):
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(tf_decorator.unwrap(function)[1]).parameters.values()
        return [
            p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
        ]
    return []


def attempt(session, build):
    try:
        return session.run(build())
    except Exception:
        return "refused"


def on_each_input(function):
    with tf.Session() as session:
        count = len(required(function))
        return {
            kind: attempt(session, lambda make=make: function(*map(make, range(count))))
            for kind, make in INPUTS.items()
        }


def layer_output(kind, rank):
    arguments = [2] * len(required(kind.__init__)[1:])
    return kind(*arguments)(floats(*[3] * rank))


CASES = {}
for path in MODULES.split():
    module = tf
    for part in path.split("."):
        module = getattr(module, part)
    for name in dir(module):
        found = getattr(module, name)
        is_function = inspect.isfunction(found) and len(required(found)) in (1, 2)
        if is_function and not (name.startswith("_") or LEFT_OUT.search(name)):
            CASES[f"{path}.{name}"] = lambda found=found: on_each_input(found)
for name in dir(tf.keras.layers):
    found = getattr(tf.keras.layers, name)
    if inspect.isclass(found) and not name.startswith(("CuDNN", "Input", "Embedding")):
        for rank in range(2, 6):
            CASES[f"keras.layers.{name}, {rank}"] = partial(layer_output, found, rank)
for ranks in ((2, 2), (2, 3), (3, 2), (3, 3), (4, 4), (4, 3)):
    for axes in (None, 1, 2, (1, 2), (2, 1), (3, 2), (3, 3)):
        CASES[f"batch_dot, {ranks}, {axes}"] = lambda ranks=ranks, axes=axes: (
            tf.keras.backend.batch_dot(
                *(floats(*[3] * rank, seed=i) for i, rank in enumerate(ranks)), axes
            )
        )
