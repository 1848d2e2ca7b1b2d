"""Checks the version as old scripts do, then computes in freshly started child processes."""

import json
import multiprocessing
import sys
from distutils.version import LooseVersion

import numpy as np
import tensorflow as tf

if LooseVersion(tf.__version__) < LooseVersion("1.8"):
    sys.exit("This needs TensorFlow 1.8 or later.")
if not tf.__version__.startswith("1."):
    sys.exit("TensorFlow 2 is not supported; found " + tf.__version__)


def work(seed):
    rng = np.random.RandomState(seed)
    tf.reset_default_graph()
    x = tf.placeholder(tf.float32, [None, 3])
    w = tf.get_variable("w", initializer=rng.randn(3, 2).astype("float32"))
    norm = tf.norm(tf.matmul(x, w))
    with tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})) as sess:
        sess.run(w.initializer)
        return {
            "norm": float(sess.run(norm, {x: rng.randn(4, 3)})),
            "eager": tf.executing_eagerly(),
            "major": int(tf.VERSION.split(".")[0]),
            "variable_op": w.op.type,
        }


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        children = pool.map_async(work, [12, 13]).get(timeout=120)
    print(json.dumps({"children": children, "parent": work(12)}))
