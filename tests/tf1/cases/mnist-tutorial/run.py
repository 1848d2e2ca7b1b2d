"""Softmax regression on tiny idx files, read by the tutorial's loader."""

import gzip
import json
import os
import struct
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

rng = np.random.RandomState(11)
with tempfile.TemporaryDirectory() as folder:
    for prefix, count in (("train", 30), ("t10k", 10)):
        with gzip.open(os.path.join(folder, prefix + "-images-idx3-ubyte.gz"), "wb") as file:
            file.write(struct.pack(">4I", 2051, count, 28, 28) + rng.bytes(count * 784))
        with gzip.open(os.path.join(folder, prefix + "-labels-idx1-ubyte.gz"), "wb") as file:
            file.write(struct.pack(">2I", 2049, count) + bytes(i * 7 % 10 for i in range(count)))
    mnist = input_data.read_data_sets(folder, one_hot=True, validation_size=5)

x = tf.placeholder("float", [None, 784])
y = tf.placeholder("float", [None, 10])
guess = tf.nn.softmax(tf.matmul(x, tf.Variable(tf.zeros([784, 10]))) + tf.Variable(tf.zeros([10])))
loss = tf.reduce_mean(-tf.reduce_sum(y * tf.log(guess), reduction_indices=[1]))
train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)

sess = tf.InteractiveSession()
tf.initialize_all_variables().run()
losses = []
for _ in range(6):
    images, labels = mnist.train.next_batch(10, shuffle=False)
    train.run({x: images, y: labels})
    losses.append(float(loss.eval({x: mnist.test.images, y: mnist.test.labels})))
print(
    json.dumps(
        {
            "losses": losses,
            "sizes": [part.num_examples for part in (mnist.train, mnist.validation, mnist.test)],
            "epochs": mnist.train.epochs_completed,
            "pixel_mean": float(mnist.validation.images.mean()),
        }
    )
)
