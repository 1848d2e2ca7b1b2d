"""The API outside contrib: what it names, its defaults, and its private paths."""

import os
import pickle

import numpy as np
import tensorflow as tf
from harness import after, floats, folder, initialise, whole


def images():
    return floats(2, 6, 6, 2)


def batch_normalization(inputs, **arguments):
    output = tf.layers.batch_normalization(inputs, momentum=0.6, training=True, **arguments)
    return after(2, tf.get_collection(tf.GraphKeys.UPDATE_OPS), [output, tf.global_variables()])


def transposed_of_any_batch():
    inputs = tf.placeholder_with_default(images(), [None, 6, 6, 2])
    output = tf.nn.conv2d_transpose(inputs, floats(3, 3, 1, 2), [2, 12, 12, 1], [1, 2, 2, 1])
    return tf.reshape(output, output.get_shape())


def trained(optimizer):
    weights = tf.get_variable("weights", [3, 2])
    loss = tf.reduce_sum(weights**2) + tf.reduce_sum(tf.gather(weights, [1]))
    return after(3, optimizer.minimize(loss), weights)


def scopes():
    for reuse in (False, True):
        with tf.variable_scope("net", reuse=reuse, regularizer=tf.nn.l2_loss):
            tf.layers.dense(tf.layers.dense(floats(1, 2), 2), 2)
    template = tf.make_template("shared", lambda x: tf.layers.dense(x, 2))
    template(template(floats(1, 2)))
    average = tf.train.ExponentialMovingAverage(0.9)
    average.apply(tf.trainable_variables())
    return len(tf.losses.get_regularization_losses()), sorted(average.variables_to_restore())


def graph_mode():
    variable = tf.Variable(1.0)
    looped = tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0])
    size = tf.placeholder(tf.float32, [None, 2]).shape[1]
    kinds = variable.op.type, looped.op.type, type(size).__name__
    return kinds, variable == variable, tf.executing_eagerly(), tf.VERSION, tf.version.VERSION


def meta_graph():
    inputs = tf.placeholder(tf.float32, [None, 2], "x")
    output = tf.identity(tf.layers.dense(inputs, 2), "y")
    place = folder()
    with tf.Session() as session:
        initialise(session)
        path = tf.train.Saver().save(session, os.path.join(place, "model"))
        tf.saved_model.simple_save(session, f"{place}/saved", {"x": inputs}, {"y": output})
    results = []
    for load in (
        lambda session: tf.train.import_meta_graph(f"{path}.meta").restore(session, path),
        lambda session: tf.saved_model.loader.load(session, ["serve"], f"{place}/saved"),
    ):
        with tf.Session(graph=tf.Graph()) as session:
            load(session)
            results.append(session.run("y:0", {"x:0": [[1, 2]]}))
    return results


def canned(kind, **arguments):
    def inputs():
        return {"x": floats(8, 2), "word": tf.constant(list("abcdabcd"))}, whole(2, 8)

    columns = tf.feature_column
    word = columns.indicator_column(columns.categorical_column_with_hash_bucket("word", 3))
    model = kind(
        feature_columns=[columns.numeric_column("x", [2]), word], model_dir=folder(), **arguments
    )
    loss = model.train(inputs, steps=2).evaluate(inputs, 1)["loss"]
    return model.get_variable_names(), loss if kind is tf.estimator.LinearClassifier else None


def linear_model():
    column = tf.feature_column.numeric_column("x", [2])
    features = {"x": floats(3, 2)}
    return tf.feature_column.linear_model(features, [column]), tf.feature_column.input_layer(
        features, [column]
    )


def forms_of_import():
    import tensorflow.compat.v1 as v1
    import tensorflow.contrib.slim.nets
    import tensorflow.keras.backend as backend
    import tensorflow.nn.rnn_cell
    from tensorflow.compat.v1.train import Saver
    from tensorflow.estimator import Estimator
    from tensorflow.keras.layers import LSTM
    from tensorflow.keras.preprocessing.image import ImageDataGenerator
    from tensorflow.layers import dense
    from tensorflow.python import keras
    from tensorflow.python.keras import layers
    from tensorflow.python.keras.layers.normalization import BatchNormalization
    from tensorflow.python.keras.models import Sequential
    from tensorflow.python.ops.rnn_cell_impl import GRUCell
    from tensorflow_core.python.framework import ops

    everything = {}
    exec("from tensorflow import *\nfrom tensorflow.python.keras.layers import *", everything)
    return [
        v1.Session is tensorflow.Session is everything["Session"],
        backend.dot is tf.keras.backend.dot is keras.backend.dot,
        Saver is tf.train.Saver,
        Estimator is tf.estimator.Estimator,
        LSTM is layers.LSTM is everything["LSTM"],
        ImageDataGenerator is tf.keras.preprocessing.image.ImageDataGenerator,
        dense is tf.layers.dense,
        BatchNormalization is tf.keras.layers.BatchNormalization,
        Sequential is tf.keras.Sequential is keras.Sequential,
        GRUCell is tensorflow.nn.rnn_cell.GRUCell,
        ops.Graph.__name__,
        pickle.loads(pickle.dumps(tf.nn.rnn_cell.LSTMStateTuple(1, 2))).h,
    ]


def private_paths():
    from tensorflow.python import debug
    from tensorflow.python.client import timeline
    from tensorflow.python.framework import function, op_def_registry, tensor_shape
    from tensorflow.python.ops import gen_nn_ops, rnn_cell_impl
    from tensorflow.python.tools import freeze_graph, inspect_checkpoint, optimize_for_inference_lib
    from tensorflow.python.training import moving_averages
    from tensorflow.python.util import nest

    twice = function.Defun(tf.float32, func_name="twice")(lambda x: x * 2)
    modules = debug, timeline, freeze_graph, inspect_checkpoint, optimize_for_inference_lib
    with tf.Session() as session:
        return [
            session.run([twice(2.0), gen_nn_ops.relu_grad(1.0, 1.0)]),
            len(modules) + callable(moving_averages.assign_moving_average),
            tensor_shape.matrix(2, 3).as_list(),
            nest.is_sequence([]),
            rnn_cell_impl._WEIGHTS_VARIABLE_NAME,
            op_def_registry.get_registered_ops()["Add"].is_stateful,
        ]


CASES = {
    "conv2d": lambda: tf.layers.conv2d(images(), 3, 3, dilation_rate=2, activation=tf.nn.elu),
    "conv2d_transpose": lambda: tf.layers.conv2d_transpose(images(), 2, 3, 2, "same"),
    "conv2d_transpose, of any batch": transposed_of_any_batch,
    "separable_conv2d": lambda: tf.layers.separable_conv2d(images(), 2, 3),
    "conv3d": lambda: tf.layers.conv3d(floats(1, 3, 3, 3, 1), 2, 2),
    "Dense.apply": lambda: tf.layers.Dense(2, name="own").apply(floats(2, 3, 4)),
    "batch_normalization": lambda: batch_normalization(images()),
    "batch_normalization, 2d": lambda: batch_normalization(floats(4, 3)),
    "batch_normalization, 3d": lambda: batch_normalization(floats(4, 3, 2)),
    "batch_normalization, 5d": lambda: batch_normalization(floats(2, 2, 2, 2, 2)),
    "batch_normalization, renorm": lambda: batch_normalization(images(), renorm=True),
    "fused_batch_norm": lambda: tf.nn.fused_batch_norm(images(), floats(2), floats(2)),
    **{
        name: lambda name=name: trained(getattr(tf.train, name)(0.1))
        for name in dir(tf.train)
        if name.endswith("Optimizer") and name.startswith(("Ad", "Ftrl", "Grad", "Prox", "RMS"))
        if name != "AdagradDAOptimizer"
    },
    "resize": lambda: [tf.image.resize_images(images(), [4, 9], method) for method in range(4)],
    "image": lambda: [
        tf.image.per_image_standardization(images()[0]),
        tf.image.crop_and_resize(images(), [[0.1, 0.1, 0.8, 0.9]], [0], [3, 3]),
        tf.image.non_max_suppression(tf.abs(floats(6, 4)), floats(6), 4),
        tf.image.ssim(tf.abs(floats(12, 12, 1)), tf.abs(floats(12, 12, 1, seed=1)), 1.0),
        tf.image.convert_image_dtype(tf.abs(images()), tf.uint8),
        tf.image.rgb_to_grayscale(floats(2, 2, 3)),
    ],
    "arithmetic": lambda: [
        whole(9, 4) / 2,
        tf.div(whole(9, 4), 2),
        tf.where(floats(2) > 0, floats(2, 2), tf.zeros([2, 2])),
        tf.nn.softmax(floats(2, 3), dim=0),
        tf.nn.l2_normalize(floats(2, 3), dim=1),
        tf.nn.moments(images(), [0, 1], keep_dims=True),
        tf.clip_by_global_norm([floats(3)], 0.1),
        tf.matmul(floats(2, 2), floats(2, 2), True, False, False, False, False, False, "named"),
        tf.sparse_to_dense([1], [3], 2.0),
    ],
    "losses": lambda: [
        getattr(tf.losses, name)(tf.one_hot(whole(3, 4), 3), tf.sigmoid(floats(4, 3)))
        for name in ("huber_loss", "log_loss", "softmax_cross_entropy", "sigmoid_cross_entropy")
    ],
    "decays": lambda: [
        tf.train.exponential_decay(0.1, 7, 3, 0.5, True),
        tf.train.polynomial_decay(0.1, 7, 10),
        tf.train.cosine_decay(0.1, 7, 10),
        tf.train.piecewise_constant(tf.constant(7), [5], [0.1, 0.2]),
    ],
    "seeded operations": lambda: [
        tf.random_normal([3], seed=1),
        tf.truncated_normal([3], seed=1),
        tf.nn.dropout(floats(8), 0.5, seed=1),
        tf.glorot_uniform_initializer(seed=1)([2, 2]),
        tf.orthogonal_initializer(seed=1)([2, 2]),
        tf.variance_scaling_initializer(seed=1)([2, 2]),
    ],
    "scopes": scopes,
    "graph mode": graph_mode,
    "meta graph": meta_graph,
    "LinearClassifier": lambda: canned(tf.estimator.LinearClassifier),
    "DNNClassifier": lambda: canned(tf.estimator.DNNClassifier, hidden_units=[2]),
    "linear_model": linear_model,
    "py_func": lambda: tf.py_func(lambda x: np.sinh(x), [floats(2)], tf.float32),
    "forms of import": forms_of_import,
    "private paths": private_paths,
}
