"""Imports by submodule and by private path, with an event log and a checkpoint reader."""

import glob
import json
import os
import tempfile

import numpy as np
import tensorflow as tf
import tensorflow.nn as nn
from tensorflow import Session, placeholder
from tensorflow.core.util import event_pb2
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.client import device_lib
from tensorflow.python.framework import ops
from tensorflow.python.layers.core import Dense
from tensorflow.python.ops import control_flow_ops, math_ops
from tensorflow.python.platform import gfile
from tensorflow.python.util import compat, nest
from tensorflow.train import GradientDescentOptimizer, Saver

rng = np.random.RandomState(2)
x = placeholder(tf.float32, [None, 4])
with ops.name_scope("head"):
    score = Dense(2, kernel_initializer=tf.constant_initializer(rng.randn(4, 2)), name="score")(x)
    loss = math_ops.reduce_mean(nn.softplus(score))
train = control_flow_ops.with_dependencies([GradientDescentOptimizer(0.3).minimize(loss)], loss)

with tempfile.TemporaryDirectory() as folder, Session() as sess:
    sess.run(tf.global_variables_initializer())
    writer = pywrap_tensorflow.EventsWriter(compat.as_bytes(os.path.join(folder, "events")))
    for step in range(3):
        value = tf.Summary.Value(tag="loss", simple_value=sess.run(train, {x: rng.randn(5, 4)}))
        writer.WriteEvent(event_pb2.Event(step=step, summary=tf.Summary(value=[value])))
    writer.Close()
    events = tf.train.summary_iterator(glob.glob(os.path.join(folder, "events*"))[0])
    path = Saver().save(sess, os.path.join(folder, "model"))
    reader = pywrap_tensorflow.NewCheckpointReader(path)
    print(
        json.dumps(
            {
                "logged": [v.simple_value for event in events for v in event.summary.value],
                "shapes": reader.get_variable_to_shape_map(),
                "bias": reader.get_tensor("score/bias").tolist(),
                "saved": gfile.Exists(path + ".index"),
                "has_cpu": any(d.device_type == "CPU" for d in device_lib.list_local_devices()),
                "flat": nest.flatten({"b": [2, 3], "a": 1}),
            },
            sort_keys=True,
        )
    )
