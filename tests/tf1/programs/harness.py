"""Runs the cases of the named files, and prints one JSON object: python harness.py NAME...

The same cases run on real 1.15.5 and under the layer. A case builds a graph and returns what to
evaluate. Its variables get seeded values, by their names, and those names are part of the result.
"""

import importlib
import json
import sys
import tempfile
import traceback
import zlib

import numpy as np
import tensorflow as tf

nest = tf.nest


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def floats(*shape, seed=0):
    return tf.constant(numbers(*shape, seed=seed))


def whole(limit, *shape, seed=0):
    return tf.constant(np.random.RandomState(seed).randint(limit, size=shape), tf.int32)


def folder():
    return tempfile.mkdtemp(dir=_SCRATCH.name)


def initialise(session):
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    session.run(tf.tables_initializer())
    for variable in tf.trainable_variables():
        seed = zlib.crc32(variable.op.name.encode())
        variable.load(0.7 * numbers(*variable.shape.as_list(), seed=seed), session)


def after(steps, operation, result):
    """A case's result that first runs ``operation`` some times."""

    def run(session):
        for _ in range(steps):
            session.run(operation)
        return session.run(result)

    return run


def evaluate(case):
    with tf.Graph().as_default():
        result = case()
        variables = sorted(f"{v.op.name} {v.shape}" for v in tf.global_variables())
        if callable(result) or any(map(tf.is_tensor, nest.flatten(result))):
            run = result if callable(result) else with_gradients(result)
            with tf.Session() as session:
                initialise(session)
                result = run(session)
    return {"variables": variables, "result": plain(result)}


def with_gradients(result):
    tensors = [each for each in nest.flatten(result) if tf.is_tensor(each)]
    real = [each for each in tensors if isinstance(each, tf.Tensor) and each.dtype == tf.float32]
    weights = sorted(tf.trainable_variables(), key=lambda variable: variable.op.name)
    gradients = tf.gradients([tf.sin(each) for each in real], weights) if real and weights else []
    fetched = [tensors, [tf.convert_to_tensor(each) for each in gradients if each is not None]]
    return lambda session: session.run(fetched)


def plain(value):
    """A long array becomes its shape and a few sums, each of which any wrong number changes."""
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, np.ndarray) and value.size > 6 and value.dtype.kind in "fiub":
        sums = numbers(2, value.size).astype("float64").dot(value.ravel()) / value.size**0.5
        return [str(value.shape), *plain(sums)]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else str(value)
    if isinstance(value, complex):
        return plain([value.real, value.imag])
    return value.decode("latin-1") if isinstance(value, bytes) else value


def main():
    tf.logging.set_verbosity(tf.logging.ERROR)
    results = {}
    for argument in sys.argv[1:]:
        file, _, only = argument.partition(":")
        for name, case in importlib.import_module(file).CASES.items():
            try:
                if only in name:
                    results[f"{file}: {name}"] = evaluate(case)
            except Exception as error:
                traceback.print_exc()
                results[f"{file}: {name}"] = {"error": f"{type(error).__name__}: {error}"[:300]}
    print(json.dumps(results))


_SCRATCH = tempfile.TemporaryDirectory()
if __name__ == "__main__":
    main()
