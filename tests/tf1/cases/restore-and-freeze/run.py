"""Restores a checkpoint written under fixed names, freezes the graph and runs the frozen copy."""

import json
import os
import tempfile

import numpy as np
import tensorflow as tf

PUBLISHED = {
    "net/conv1d/kernel": (2, 3, 4),
    "net/conv1d/bias": (4,),
    "net/batch_normalization/gamma": (4,),
    "net/batch_normalization/beta": (4,),
    "net/batch_normalization/moving_mean": (4,),
    "net/batch_normalization/moving_variance": (4,),
    "net/rnn/lstm_cell/kernel": (7, 12),
    "net/rnn/lstm_cell/bias": (12,),
    "net/dense/kernel": (3, 5),
    "net/dense/bias": (5,),
    "net/dense_1/kernel": (5, 2),
    "net/dense_1/bias": (2,),
}
rng = np.random.RandomState(9)
with tempfile.TemporaryDirectory() as folder:
    with tf.Graph().as_default(), tf.Session() as sess:
        for name, shape in sorted(PUBLISHED.items()):
            low = 0.5 if name.endswith("variance") else -1
            tf.Variable(rng.uniform(low, 1, shape), name=name, dtype=tf.float32)
        sess.run(tf.global_variables_initializer())
        tf.train.Saver().save(sess, os.path.join(folder, "model.ckpt"), global_step=100)

    with tf.Graph().as_default() as graph, tf.Session() as sess:
        net = tf.placeholder(tf.float32, [None, 5, 3], name="input")
        with tf.variable_scope("net"):
            net = tf.layers.batch_normalization(tf.layers.conv1d(net, 4, 2))
            _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(3), net, dtype=tf.float32)
            net = tf.layers.dense(tf.layers.dense(state.h, 5, tf.tanh), 2)
        tf.identity(net, name="output")
        tf.train.Saver().restore(sess, tf.train.latest_checkpoint(folder))
        data = rng.randn(2, 5, 3)
        live = sess.run(net, {"input:0": data})
        frozen = tf.graph_util.convert_variables_to_constants(
            sess, graph.as_graph_def(), ["output"]
        )
        tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)

    definition = tf.GraphDef()
    with tf.gfile.FastGFile(os.path.join(folder, "frozen.pb"), "rb") as file:
        definition.ParseFromString(file.read())
    tf.import_graph_def(definition, name="frozen")
    with tf.Session() as sess:
        again = sess.run("frozen/output:0", {"frozen/input:0": data})
left = sum("Variable" in node.op for node in definition.node)
print(json.dumps({"live": live.tolist(), "frozen": again.tolist(), "variable_nodes": left}))
