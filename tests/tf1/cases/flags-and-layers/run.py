"""A small classifier: flags, placeholders, tf.layers, batch norm and its update ops."""

import json

import numpy as np
import tensorflow as tf

tf.app.flags.DEFINE_integer("steps", 6, "Training steps.")
tf.app.flags.DEFINE_float("rate", 0.05, "Learning rate.")
FLAGS = tf.app.flags.FLAGS


def network(images, training):
    net = tf.layers.conv2d(images, 4, 3, padding="same", use_bias=False)
    net = tf.nn.relu(tf.layers.batch_normalization(net, momentum=0.8, training=training))
    net = tf.layers.flatten(tf.layers.max_pooling2d(net, 2, 2))
    width = net.get_shape()[1].value
    net = tf.layers.dense(net, width // 4, tf.nn.tanh)
    return tf.layers.dense(net, 3)


def main(_):
    tf.logging.set_verbosity(tf.logging.ERROR)
    rng = np.random.RandomState(1)
    images = tf.placeholder(tf.float32, [None, 6, 6, 2])
    labels = tf.placeholder(tf.int32, [None])
    training = tf.placeholder_with_default(False, [])
    loss = tf.losses.sparse_softmax_cross_entropy(labels, network(images, training))
    step = tf.train.get_or_create_global_step()
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    with tf.control_dependencies(updates):
        train = tf.train.MomentumOptimizer(FLAGS.rate, 0.9).minimize(loss, step)
    batch = {images: rng.randn(8, 6, 6, 2), labels: rng.randint(3, size=8)}
    config = tf.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    with tf.Session(config=config) as sess:
        tf.global_variables_initializer().run()
        for v in tf.trainable_variables():
            v.load(rng.uniform(-0.5, 0.5, v.shape.as_list()))
        losses = [
            float(sess.run([loss, train], {training: True, **batch})[0]) for _ in range(FLAGS.steps)
        ]
        variance = [v for v in tf.global_variables() if "moving_variance" in v.name][0]
        print(
            json.dumps(
                {
                    "losses": losses,
                    "inference_loss": float(loss.eval(batch)),
                    "moving_variance": variance.eval().tolist(),
                    "updates": len(updates),
                    "step": int(step.eval()),
                    "variables": sorted(v.op.name for v in tf.global_variables()),
                }
            )
        )


if __name__ == "__main__":
    tf.app.run()
