"""TFRecords read through queue runners until the epochs run out."""

import json
import os
import tempfile

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(8)
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "train.tfrecords")
    with tf.python_io.TFRecordWriter(path) as writer:
        for label in range(6):
            example = tf.train.Example()
            example.features.feature["pixels"].bytes_list.value.append(rng.bytes(16))
            example.features.feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())

    _, record = tf.TFRecordReader().read(
        tf.train.string_input_producer([path], num_epochs=2, shuffle=False)
    )
    parsed = tf.parse_single_example(
        record,
        {"pixels": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)},
    )
    image = tf.reshape(tf.decode_raw(parsed["pixels"], tf.uint8), [4, 4, 1])
    image = tf.image.resize_images(tf.to_float(image) / 255, [3, 3])
    images, labels = tf.train.batch([image, parsed["label"]], batch_size=4, num_threads=1)
    weights = tf.Variable(rng.randn(9, 1), dtype=tf.float32)
    guess = tf.squeeze(tf.matmul(tf.reshape(images, [4, 9]), weights), squeeze_dims=[1])
    loss = tf.reduce_mean(tf.squared_difference(guess, tf.div(tf.to_float(labels), 5.0)))
    train = tf.train.RMSPropOptimizer(0.05).minimize(loss)

    losses, seen = [], []
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coordinator)
        try:
            while not coordinator.should_stop():
                value, batch, _ = sess.run([loss, labels, train])
                losses.append(float(value))
                seen.append(batch.tolist())
        except tf.errors.OutOfRangeError:
            coordinator.request_stop()
        coordinator.join(threads)
print(
    json.dumps(
        {
            "losses": losses,
            "seen": seen,
            "variables": sorted(v.op.name for v in tf.global_variables()),
        }
    )
)
