"""An encoder made of contrib.layers, configured through HParams."""

import json

import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers
from tensorflow.contrib.training import HParams

hp = HParams(width=4, depth=1, decay=0.1, rate=0.5, norm=False, sizes=[1, 2], name="base")
hp.parse("width=6,depth=2,norm=true,sizes=[5,3],rate=0.02")
hp.override_from_dict({"decay": 0.05})
hp.add_hparam("outputs", 2)

rng = np.random.RandomState(4)
x = tf.placeholder(tf.float32, [4, 3, 5])
net = x
for i in range(hp.depth):
    with tf.variable_scope("layer_%d" % i):
        net = layers.fully_connected(
            net, hp.width, weights_regularizer=layers.l2_regularizer(hp.decay)
        )
        net = layers.layer_norm(net, begin_norm_axis=-1) if i else tf.contrib.layers.layer_norm(net)
net = layers.batch_norm(
    layers.flatten(net), scale=hp.norm, updates_collections=None, decay=0.6, scope="bn"
)
out = layers.stack(net, layers.fully_connected, hp.sizes + [hp.outputs], activation_fn=tf.tanh)
weights = tf.trainable_variables()
penalty = layers.apply_regularization(layers.l1_regularizer(0.001), weights)
loss = tf.reduce_mean(tf.square(out - 0.5)) + penalty + tf.losses.get_regularization_loss()
train = tf.train.GradientDescentOptimizer(hp.rate).minimize(loss)

# Only the spread of these is printed, to one decimal, so the draw does not matter.
xavier = tf.get_variable("xavier", [900, 900], initializer=tf.contrib.layers.xavier_initializer())
he = tf.get_variable("he", [900, 600], initializer=layers.variance_scaling_initializer())

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for v in weights:
        v.load(rng.uniform(-0.8, 0.8, v.shape.as_list()))
    feed = {x: rng.randn(4, 3, 5)}
    losses = []
    for _ in range(3):
        losses.append(float(loss.eval(feed)))
        train.run(feed)
    print(
        json.dumps(
            {
                "losses": losses,
                "moving_mean": sess.run("bn/moving_mean:0")[:4].tolist(),
                "spread": [round(float(v.eval().var()) * 900, 1) for v in (xavier, he)],
                "hparams": json.loads(hp.to_json()),
                "variables": sorted(v.op.name for v in tf.global_variables()),
            },
            sort_keys=True,
        )
    )
