"""Sends work down each of TensorFlow's routes to a GPU kernel. It knows nothing of tfenv.

Arguments choose among the steps. Each is named on standard error before it starts. At the end,
standard output says whether the numbers were those of the CPU. The stand-in's never are.
"""

import sys

import numpy as np
import tensorflow as tf

RELEASE = tuple(int(part) for part in tf.__version__.split(".")[:2])
VALUES = np.linspace(1, 2, 64, dtype="float32")


def with_xla(function):
    if RELEASE >= (2, 1):
        option = "jit_compile" if RELEASE >= (2, 5) else "experimental_compile"
        return tf.function(function, autograph=False, **{option: True})
    return lambda x: tf.xla.experimental.compile(function, [x])[0]


def formula(x):
    return tf.sin(x) * tf.exp(x)


def network(x):
    image, kernel = tf.reshape(x, [1, 8, 8, 1]), tf.reshape(x[:36], [3, 3, 1, 4])
    features = tf.reshape(tf.nn.conv2d(image, kernel, [1, 1, 1, 1], "SAME"), [4, 64])
    return tf.matmul(tf.nn.relu(features), tf.reshape(tf.tile(x, [16]), [64, 16]))


def run(step, device):
    if RELEASE >= (2, 0):
        with tf.device(device):
            result = step(tf.identity(VALUES))
        assert result.device.endswith(device[1:]), result.device
        return result.numpy()
    with tf.Graph().as_default(), tf.Session() as session:
        given = tf.placeholder(tf.float32, VALUES.shape)
        with tf.device(device):
            result = step(given)
        return session.run(result, {given: VALUES})


# Each with the function that gives the same numbers on the CPU.
steps = {
    "prebuilt": (tf.reduce_sum, tf.reduce_sum),
    "generated": (lambda x: x + x,) * 2,
    "libraries": (network, network),
}
if RELEASE >= (2, 9):  # Earlier releases have no GPU kernel for it.
    steps["first use"] = (lambda x: tf.math.floormod(x + 3, x),) * 2
if RELEASE >= (1, 14):
    steps["xla"] = with_xla(formula), formula
    steps["xla with libraries"] = with_xla(network), network
if RELEASE >= (2, 0):
    tf.config.set_soft_device_placement(False)

all_right = True
for name in sys.argv[1:] or steps:
    on_gpu, on_cpu = steps[name]
    print("step:", name, file=sys.stderr, flush=True)
    try:
        result = run(on_gpu, "/GPU:0")
    except tf.errors.UnimplementedError as error:
        # Some of conda's builds have no XLA.
        if "could not find registered compiler" in str(error):
            continue
        raise
    all_right &= np.allclose(result, run(on_cpu, "/CPU:0"), rtol=1e-2, atol=1e-4)
print("all steps launched, with", "right" if all_right else "wrong", "numbers")
