"""A TPUEstimator with use_tpu=False, fed from TFRecords through contrib.data."""

import json
import os
import tempfile

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(7)
KERNEL = rng.randn(4, 3)
SPEC = {"x": tf.FixedLenFeature([4], tf.float32), "y": tf.FixedLenFeature([], tf.int64)}


def input_fn(params):
    files = tf.data.Dataset.from_tensor_slices(params["files"])
    records = files.apply(
        tf.contrib.data.parallel_interleave(tf.data.TFRecordDataset, cycle_length=2)
    )
    return records.repeat().apply(
        tf.contrib.data.map_and_batch(
            lambda record: tf.parse_single_example(record, SPEC),
            params["batch_size"],
            drop_remainder=True,
        )
    )


def model_fn(features, labels, mode, params):
    logits = tf.layers.dense(
        features["x"], 3, kernel_initializer=tf.constant_initializer(KERNEL), name="cls"
    )
    loss = tf.losses.sparse_softmax_cross_entropy(features["y"], logits)
    if mode == tf.estimator.ModeKeys.TRAIN:
        train = tf.train.AdamOptimizer(0.05).minimize(loss, tf.train.get_global_step())
        return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train)
    metrics = (
        lambda y, z: {"accuracy": tf.metrics.accuracy(y, tf.argmax(z, 1))},
        [features["y"], logits],
    )
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, eval_metrics=metrics)


with tempfile.TemporaryDirectory() as folder:
    files = [os.path.join(folder, "part-%d" % i) for i in range(2)]
    for path in files:
        with tf.python_io.TFRecordWriter(path) as writer:
            for row in rng.randn(8, 4):
                example = tf.train.Example()
                example.features.feature["x"].float_list.value.extend(row)
                example.features.feature["y"].int64_list.value.append(row[:3].argmax())
                writer.write(example.SerializeToString())
    tpu = tf.contrib.tpu.TPUConfig(
        iterations_per_loop=5,
        per_host_input_for_training=tf.contrib.tpu.InputPipelineConfig.PER_HOST_V2,
    )
    config = tf.contrib.tpu.RunConfig(
        cluster=None, model_dir=os.path.join(folder, "model"), tpu_config=tpu
    )
    estimator = tf.contrib.tpu.TPUEstimator(
        use_tpu=False,
        model_fn=model_fn,
        config=config,
        params={"files": files},
        train_batch_size=4,
        eval_batch_size=8,
    )
    estimator.train(input_fn, max_steps=10)
    result = {name: float(value) for name, value in estimator.evaluate(input_fn, steps=2).items()}
    result["variables"] = sorted(estimator.get_variable_names())
    print(json.dumps(result, sort_keys=True))
