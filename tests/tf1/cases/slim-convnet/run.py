"""A slim network with nested arg_scopes, weight decay and create_train_op."""

import json

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim
from tensorflow.contrib.framework.python.ops import add_arg_scope


@add_arg_scope
def scaled(inputs, factor=1.0):
    return inputs * factor


def network(images, training, reuse):
    with tf.variable_scope("tiny", reuse=reuse), slim.arg_scope([scaled], factor=0.5):
        with slim.arg_scope(
            [slim.conv2d, slim.fully_connected], weights_regularizer=slim.l2_regularizer(0.01)
        ):
            with slim.arg_scope(
                [slim.conv2d, slim.separable_conv2d],
                normalizer_fn=slim.batch_norm,
                normalizer_params={"is_training": training, "decay": 0.5},
            ):
                net = slim.repeat(scaled(images), 2, slim.conv2d, 4, [3, 3], scope="block")
                net = slim.separable_conv2d(net, 6, 3, depth_multiplier=1)
            net = slim.flatten(slim.max_pool2d(net, [2, 2]))
            net = slim.dropout(slim.fully_connected(net, 8), 0.5, is_training=False)
            return slim.fully_connected(net, 3, activation_fn=None, scope="logits")


rng = np.random.RandomState(3)
images = tf.constant(rng.randn(6, 8, 8, 3), tf.float32)
labels = slim.one_hot_encoding(tf.constant([0, 1, 2, 2, 1, 0]), 3)
tf.losses.softmax_cross_entropy(labels, network(images, True, False))
loss = tf.losses.get_total_loss()
train = slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(0.05))
probabilities = slim.softmax(network(images, False, True))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for v in tf.trainable_variables():
        v.load(rng.uniform(-0.4, 0.4, v.shape.as_list()))
    losses = []
    for _ in range(4):
        losses.append(float(loss.eval()))
        sess.run(train)
    print(
        json.dumps(
            {
                "losses": losses,
                "probabilities": sess.run(probabilities)[0].tolist(),
                "regularisers": len(tf.losses.get_regularization_losses()),
                "model_variables": sorted(v.op.name for v in slim.get_model_variables()),
                "to_restore": len(slim.get_variables_to_restore(exclude=["tiny/logits"])),
            }
        )
    )
