"""Runs TensorFlow for `tfenv verify`, one request at a time, in the environment's own Python.

Each line of standard input names a function below; the answer is a line of JSON. This file
gathers facts and runs kernels. What they mean is decided in tfenv.verify.
"""

import ctypes
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from typing import Any, Callable, Dict, List, Set

MARK = "tfenv:"
Facts = Dict[str, Any]
tf: Any = None
np: Any = None


def load_tensorflow() -> Facts:
    global tf, np
    import tensorflow

    tf = tensorflow
    import numpy

    np = numpy
    from tensorflow.python.platform import build_info

    info = getattr(build_info, "build_info", None) or vars(build_info)
    startup = sys.modules.get("_tfenv_startup")
    return {
        "version": real_version(),
        "tf1_layer": tf.__version__ if "tfenv_tf1.api" in sys.modules else None,
        "python": "{}.{}.{}".format(*sys.version_info),
        "prefix": os.path.realpath(sys.prefix),
        "folder": os.path.dirname(os.path.realpath(tf.__file__)),
        "is_cuda_build": tf.test.is_built_with_cuda(),
        "cuda": info.get("cuda_version") or info.get("cuda_version_number"),
        "cudnn": info.get("cudnn_version") or info.get("cudnn_version_number"),
        "xla_flags": os.environ.get("XLA_FLAGS", ""),
        "path": os.environ.get("PATH", ""),
        "cuda_home": os.environ.get("CUDA_HOME", ""),
        "startup_failures": getattr(startup, "failures", {}),
    }


def real_version() -> str:
    """Under the TensorFlow 1 layer, tf.__version__ is that of the API."""
    inner = sys.modules.get("tensorflow.python.framework.versions")
    return str((inner if "tfenv_tf1.api" in sys.modules else tf).__version__)  # type: ignore[union-attr]


def load_libraries(names: List[str]) -> Facts:
    """Through TensorFlow's own loader, which searches other folders than Python's does."""
    found: Facts = {}
    for name in names:
        try:
            tf.load_op_library(name)
            library = ctypes.CDLL(name) if os.name != "nt" else _loaded_dll(name)
        except (tf.errors.OpError, OSError) as error:
            found[name] = {"error": str(error)}
            continue
        found[name] = {"path": _path_of(library)}
        if name.startswith(("libcudnn", "cudnn")):
            found[name]["version"] = library.cudnnGetVersion()
    return found


def _loaded_dll(name: str) -> ctypes.CDLL:
    find = ctypes.CDLL("kernel32").GetModuleHandleW
    find.restype = ctypes.c_void_p
    return ctypes.CDLL(name, handle=find(name))


def _path_of(library: ctypes.CDLL) -> str:
    handle = ctypes.c_void_p(library._handle)
    if os.name == "nt":
        text = ctypes.create_unicode_buffer(32768)
        ctypes.CDLL("kernel32").GetModuleFileNameW(handle, text, len(text))
        return text.value
    # glibc's link_map begins with the load address, and then the file's name.
    link_map, request_link_map = ctypes.POINTER(ctypes.c_char_p)(), 2
    ctypes.CDLL("libdl.so.2").dlinfo(handle, request_link_map, ctypes.byref(link_map))
    return os.path.realpath(os.fsdecode(link_map[1]))


def list_gpus() -> Facts:
    config = getattr(getattr(tf, "config", None), "experimental", None)
    if config is not None and hasattr(config, "list_physical_devices"):
        return {"count": len(config.list_physical_devices("GPU"))}
    with tf.Session(config=session_config(soft=True)) as session:
        return {"count": sum(device.device_type == "GPU" for device in session.list_devices())}


def is_eager() -> bool:
    return not tf.__version__.startswith("1.")


def session_config(soft: bool) -> Any:
    config = tf.ConfigProto(allow_soft_placement=soft)
    config.gpu_options.allow_growth = True
    return config


def allow_soft_placement(allowed: bool) -> None:
    # Up to 2.2, TensorFlow keeps for good the setting that it started with, and Keras needs it on.
    tf.constant(0)
    tf.config.set_soft_device_placement(allowed)


def compute(device: str, function: Callable[..., Any], *arrays: Any) -> Any:
    """With soft placement off, so that nothing falls back to the CPU unnoticed."""
    arrays = tuple(np.asarray(array, "float32") for array in arrays)
    if is_eager():
        allow_soft_placement(False)
        with tf.device(device):
            return _read_from(device, function(*(tf.identity(array) for array in arrays)))
    with tf.Graph().as_default(), tf.Session(config=session_config(soft=False)) as session:
        # Fed, because a graph of constants would be folded on the CPU.
        inputs = [tf.placeholder(tf.float32, array.shape) for array in arrays]
        with tf.device(device):
            result = function(*inputs)
        return session.run(result, dict(zip(inputs, arrays)))


def _read_from(device: str, result: Any) -> Any:
    if not result.device.endswith(device.lstrip("/")):
        raise RuntimeError(f"it ran on {result.device}, not on {device}")
    return result.numpy()


def matmul(device: str) -> Facts:
    product = compute(device, tf.matmul, [[1, 2, 3], [4, 5, 6]], [[1, 2], [3, 4], [5, 6]])
    return {"product": product.tolist()}


def convolution(device: str) -> Facts:
    numbers = np.random.RandomState(0)
    images, kernel = numbers.randn(2, 12, 12, 3), numbers.randn(3, 3, 3, 4)
    result = compute(device, lambda x, k: tf.nn.conv2d(x, k, [1, 1, 1, 1], "VALID"), images, kernel)
    return {"error": _relative_error(result, _convolved(images, kernel))}


def _convolved(images: Any, kernel: Any) -> Any:
    """Square images, and a kernel of 3 by 3."""
    size = images.shape[1] - 2
    shifts = [(row, column) for row in range(3) for column in range(3)]
    return sum(images[:, r : r + size, c : c + size].dot(kernel[r, c]) for r, c in shifts)


def first_use(device: str) -> Facts:
    """On a GPU, this kernel is compiled when it is first used, with libdevice and ptxas."""
    values, divisors = np.arange(64) - 31.5, np.full(64, 5.0)
    result = compute(device, lambda x, y: x % y, values, divisors)
    return {"error": _relative_error(result, values % divisors)}


def network(device: str) -> Facts:
    """Two dense layers as one graph, in which TensorFlow fuses MatMul, BiasAdd and Relu."""

    def outputs(inputs: Any, first: Any, bias: Any, second: Any) -> Any:
        return tf.matmul(tf.nn.relu(tf.nn.bias_add(tf.matmul(inputs, first), bias)), second)

    def gradients(inputs: Any, *weights: Any) -> Any:
        loss = tf.reduce_sum(tf.square(outputs(inputs, *weights))) / 2
        return tf.concat([tf.reshape(each, [-1]) for each in tf.gradients(loss, list(weights))], 0)

    # Whole numbers and halves, so that no rounding moves a value across Relu's corner.
    numbers = np.random.RandomState(0)
    shapes = (8, 16), (16, 32), (32,), (32, 4)
    inputs, first, bias, second = (numbers.randint(-2, 3, shape) for shape in shapes)
    bias = bias + 0.5
    hidden = np.maximum(inputs.dot(first) + bias, 0)
    final = hidden.dot(second)
    backward = final.dot(second.T) * (hidden > 0)
    by_weight = inputs.T.dot(backward), backward.sum(0), hidden.T.dot(final)
    expected = {outputs: final, gradients: np.concatenate([each.ravel() for each in by_weight])}
    errors = {}
    for function, right in expected.items():
        graph = tf.function(function, autograph=False) if is_eager() else function
        result = compute(device, graph, inputs, first, bias, second)
        errors[function.__name__] = _relative_error(result, right)
    return errors


def xla(device: str) -> Facts:
    def formula(x: Any) -> Any:
        return tf.sin(x) * tf.exp(x)  # Both come from libdevice on a GPU.

    release = tuple(int(part) for part in tf.__version__.split(".")[:2])
    if release >= (2, 1):
        option = "jit_compile" if release >= (2, 5) else "experimental_compile"
        compiled = tf.function(formula, autograph=False, **{option: True})
    elif release >= (1, 14):

        def compiled(x: Any) -> Any:
            return tf.xla.experimental.compile(formula, [x])[0]

    else:
        return {"unavailable": "this release has no public way to ask for XLA"}
    if release < (2, 3) and real_version() == tf.__version__ and not _has_xla_device():
        return {"unavailable": "this build has no XLA"}
    values = np.linspace(-1, 1, 64)
    try:
        result = compute(device, compiled, values)
    except tf.errors.UnimplementedError as error:
        if "could not find registered compiler" not in str(error):
            raise
        return {"unavailable": "this build has no XLA"}
    return {"error": _relative_error(result, np.sin(values) * np.exp(values))}


def _has_xla_device() -> bool:
    from tensorflow.python.client import device_lib

    return any("XLA" in device.device_type for device in device_lib.list_local_devices())


def _relative_error(result: Any, expected: Any) -> float:
    return float(np.abs(result - expected).max() / np.abs(expected).max())


def tf1_session(device: str) -> Facts:
    """Trains a convolution of tf.contrib by one step, and restores it in another graph."""
    images = np.random.RandomState(0).randn(2, 6, 6, 3)

    def build() -> Any:
        inputs = tf.placeholder(tf.float32, images.shape, "images")
        with tf.device(device):
            return tf.contrib.layers.conv2d(inputs, 4, 3, padding="VALID", activation_fn=None)

    with tempfile.TemporaryDirectory() as folder:
        with tf.Graph().as_default(), tf.Session(config=session_config(soft=False)) as session:
            loss = tf.reduce_mean(tf.square(build() - 1))
            step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
            session.run(tf.global_variables_initializer())
            losses = [float(session.run([loss, step], {"images:0": images})[0]) for _ in range(3)]
            path = tf.train.Saver().save(session, os.path.join(folder, "model"))
        with tf.Graph().as_default(), tf.Session(config=session_config(soft=False)) as session:
            outputs = build()
            tf.train.Saver().restore(session, path)
            result = session.run(outputs, {"images:0": images})
        kernel, bias = (tf.train.load_variable(path, "Conv/" + n) for n in ("weights", "biases"))
    return {"losses": losses, "error": _relative_error(result, _convolved(images, kernel) + bias)}


def _start_keras() -> None:
    """Keras keeps some work on the CPU, so it needs soft placement."""
    random.seed(0)  # Keras 3 draws its own seeds from this.
    np.random.seed(0)
    if is_eager():
        allow_soft_placement(True)
        tf.random.set_seed(0)
    else:
        tf.keras.backend.clear_session()
        tf.set_random_seed(0)
        tf.keras.backend.set_session(tf.Session(config=session_config(soft=True)))


def _classifier(shape: Any, *layers: Any) -> Any:
    inputs = outputs = tf.keras.layers.Input(shape=shape)
    for layer in layers:
        outputs = layer(outputs)
    model = tf.keras.models.Model(inputs, outputs)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def train(device: str) -> Facts:
    _start_keras()
    layers = tf.keras.layers
    labels = np.arange(64) % 2
    images = (np.random.randn(64, 8, 8, 1) + labels.reshape(-1, 1, 1, 1)).astype("float32")
    with tf.device(device):
        model = _classifier(
            (8, 8, 1),
            layers.Conv2D(4, 3, activation="relu"),
            layers.Flatten(),
            layers.Dense(2, activation="softmax"),
        )
        losses = model.fit(images, labels, batch_size=8, epochs=5, verbose=0).history["loss"]
    # Keras 3, which has the ops module, has a format of its own.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.keras" if hasattr(tf.keras, "ops") else "model.h5")
        model.save(path)
        again = tf.keras.models.load_model(path)
    before, after = (np.asarray(each.predict_on_batch(images)) for each in (model, again))
    return {"losses": [float(loss) for loss in losses], "error": _relative_error(after, before)}


def fashion_mnist(device: str, files: Dict[str, str], epochs: int) -> Facts:
    def read(name: str, header: int) -> Any:
        with open(files[name], "rb") as file:
            raw = file.read()
        return np.frombuffer(gzip.decompress(raw) if raw[0] else raw, "uint8", offset=header)

    def batches(part: str) -> Any:
        images = read(part + "-images-idx3-ubyte", 16).reshape(-1, 28, 28)
        labels = read(part + "-labels-idx1-ubyte", 8).astype("int32").reshape(-1, 1)
        data = tf.data.Dataset.from_tensor_slices((images, labels))
        data = (data.shuffle(len(labels), seed=0) if part == "train" else data).repeat().batch(50)
        return data.map(lambda x, y: (tf.cast(x, tf.float32) / 255, y)), len(labels) // 50

    _start_keras()
    layers = tf.keras.layers
    (training, steps), (test, test_steps) = batches("train"), batches("t10k")
    with tf.device(device):
        dense = layers.Dense(128, activation="relu"), layers.Dense(10, activation="softmax")
        model = _classifier((28, 28), layers.Flatten(), *dense)
    started = time.perf_counter()
    model.fit(training, steps_per_epoch=steps, epochs=epochs, verbose=0)
    seconds = time.perf_counter() - started
    accuracy = model.evaluate(test, steps=test_steps, verbose=0)[1]
    return {"seconds": seconds, "accuracy": float(accuracy)}


def time_product(device: str, size: int) -> Facts:
    """Reading one number back waits for the device, and shows that the product is right."""

    def fastest(run: Callable[[], Any]) -> Facts:
        value = run()
        times: List[float] = []
        while len(times) < 10 and sum(times) < 2:
            started = time.perf_counter()
            value = run()
            times.append(time.perf_counter() - started)
        return {"seconds": min(times), "value": float(value)}

    if is_eager():
        allow_soft_placement(False)
        with tf.device(device):
            ones = tf.ones((size, size))
            return fastest(lambda: _read_from(device, tf.reduce_max(tf.matmul(ones, ones))))
    with tf.Graph().as_default(), tf.Session(config=session_config(soft=False)) as session:
        with tf.device(device):
            ones = tf.Variable(tf.ones((size, size)))
            largest = tf.reduce_max(tf.matmul(ones, ones))
        session.run(ones.initializer)
        return fastest(lambda: session.run(largest))


def run_script(source: str, variables: Dict[str, str]) -> Facts:
    os.environ.update(variables)
    output = subprocess.check_output([sys.executable, "-"], input=source.encode())
    return {"output": output.decode()}


class ImportWatcher:
    """Notes each top module that is asked for, found or not."""

    def __init__(self) -> None:
        self.sought: Set[str] = set()

    def find_spec(self, name: str, *others: Any) -> None:
        self.sought.add(name.partition(".")[0])


def serve() -> None:
    # TensorFlow prints to both streams, so answers get a private copy of standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # This file's folder, or on a node the working folder, must not hide a package.
    if not sys.path[0] or os.path.isfile(os.path.join(sys.path[0], "workload.py")):
        del sys.path[0]
    watcher = ImportWatcher()
    sys.meta_path.insert(0, watcher)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = {"result": globals()[request["call"]](**request["arguments"])}
        except Exception as error:
            traceback.print_exc()
            answer = {"raised": f"{type(error).__name__}: {error}"[:20000]}
        answer["sought"] = sorted(watcher.sought)
        sys.stderr.flush()
        answers.write("\n" + MARK + json.dumps(answer) + "\n")
        answers.flush()


if __name__ == "__main__":
    serve()
