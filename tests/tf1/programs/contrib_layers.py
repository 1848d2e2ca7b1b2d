"""contrib.layers, slim, framework, losses and metrics."""

import os

import tensorflow as tf
from harness import after, floats, folder, initialise, whole
from tensorflow.contrib import framework, layers, losses, metrics, slim
from tensorflow.contrib.slim.nets import resnet_v1, resnet_v2, vgg


def images():
    return floats(2, 6, 6, 4)


def batch_norm(**arguments):
    output = layers.batch_norm(images(), decay=0.6, **arguments)
    return after(2, [output, tf.get_collection("update_ops")], [output, tf.global_variables()])


def spread(initializer):
    return tf.round(tf.math.reduce_std(initializer([400, 300])) * 100)


def optimize_loss(optimizer, **arguments):
    loss = tf.reduce_sum(layers.linear(floats(3, 4), 2) ** 2)
    step = tf.train.get_or_create_global_step()
    return after(3, layers.optimize_loss(loss, step, 0.1, optimizer, **arguments), loss)


def feature_columns():
    word = layers.sparse_column_with_keys("word", ["a", "b"])
    hashed = layers.sparse_column_with_hash_bucket("word", 5)
    size = layers.real_valued_column("size")
    buckets = layers.bucketized_column(size, [0.0])
    features = {"word": tf.constant([["b"], ["a"]]), "size": floats(2, 1)}
    dense = [layers.embedding_column(hashed, 3), layers.one_hot_column(word), size, buckets]
    linear = layers.weighted_sum_from_feature_columns(dict(features), [word, buckets], 2)[0]
    return layers.input_from_feature_columns(features, dense), linear


def resnet(module, block, network):
    with slim.arg_scope(module.resnet_arg_scope()):
        blocks = [block("block1", 2, 2, 2), block("block2", 2, 1, 1)]
        return network(floats(1, 16, 16, 3), blocks, 3, is_training=False)[0]


def vgg_names():
    with slim.arg_scope(vgg.vgg_arg_scope()):
        return list(vgg.vgg_16(tf.zeros([1, 224, 224, 3]))[1])


def slim_train():
    losses.mean_squared_error(
        slim.fully_connected(floats(3, 2), 1, None, None, None, tf.ones_initializer()), floats(3, 1)
    )
    train = slim.learning.create_train_op(
        losses.get_total_loss(), tf.train.AdamOptimizer(0.1), clip_gradient_norm=1.0
    )
    logs = folder()
    last = slim.learning.train(train, logs, number_of_steps=3)
    with tf.Graph().as_default():
        output = slim.fully_connected(floats(3, 2), 1, None)
        value, update = slim.metrics.streaming_mean(output)
        path = tf.train.latest_checkpoint(logs)
        return last, slim.evaluation.evaluate_once(
            "", path, logs, 2, eval_op=update, final_op=value
        )


def slim_dataset():
    path = os.path.join(folder(), "records")
    with tf.python_io.TFRecordWriter(path) as writer:
        example = tf.train.Example()
        example.features.feature["label"].int64_list.value.append(7)
        writer.write(example.SerializeToString())
    decoder = slim.tfexample_decoder.TFExampleDecoder(
        {"label": tf.FixedLenFeature([], tf.int64)},
        {"label": slim.tfexample_decoder.Tensor("label")},
    )
    dataset = slim.dataset.Dataset(path, tf.TFRecordReader, decoder, 1, {})
    [label] = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False).get(["label"])
    with tf.Session() as session, slim.queues.QueueRunners(session):
        return session.run(label)


def checkpoints():
    weight = framework.model_variable("old/w", [2])
    with tf.Session() as session:
        initialise(session)
        path = tf.train.Saver().save(session, os.path.join(folder(), "model"))
    with tf.Graph().as_default(), tf.Session() as session:
        first, second = tf.get_variable("new/w", weight.shape), tf.get_variable("other", [2])
        framework.init_from_checkpoint(path, {"old/": "new/"})
        session.run(first.initializer)
        framework.assign_from_checkpoint_fn(path, {"old/w": second})(session)
        listed = framework.list_variables(path), framework.load_variable(path, "old/w")
        return listed, session.run([first, second]), framework.load_checkpoint(path).has_tensor("w")


def variable_lists():
    with framework.arg_scope([framework.model_variable], initializer=tf.ones_initializer()):
        framework.model_variable("a/weights", [1])
        framework.model_variable("b/biases", [1], trainable=False)
    framework.local_variable(1.0, name="count")
    lists = [
        framework.get_variables("a"),
        framework.get_variables_by_suffix("biases"),
        framework.get_variables_by_name("weights"),
        framework.get_variables_to_restore(exclude=["a"]),
        framework.get_trainable_variables(),
        framework.get_local_variables(),
        framework.filter_variables(framework.get_model_variables(), ["^b"]),
    ]
    return [[variable.op.name for variable in each] for each in lists]


def zeroed(use_resource):
    variable = tf.get_variable("v", [2], use_resource=use_resource)
    zeroing = framework.zero_initializer(variable)
    with tf.Session() as session:
        session.run(zeroing.op)
        return session.run(variable)


def streamed(name, *more, boolean=False):
    scores, labels = tf.sigmoid(floats(20)), tf.cast(whole(2, 20), tf.float32)
    pair = (scores > 0.5, labels > 0) if boolean else (scores, labels)
    value, update = getattr(metrics, name)(*pair, *more)
    return after(2, update, value)


CASES = {
    "conv1d": lambda: layers.conv1d(floats(2, 7, 3), 4, 3, rate=2),
    "conv2d": lambda: layers.conv2d(images(), 3, [3, 2], 2, "VALID", activation_fn=tf.tanh),
    "conv2d, normalised": lambda: layers.conv2d(images(), 3, 3, normalizer_fn=layers.batch_norm),
    "conv3d": lambda: layers.conv3d(floats(1, 4, 4, 4, 2), 2, 2),
    "conv2d_in_plane": lambda: layers.conv2d_in_plane(images(), 3),
    "conv2d_transpose": lambda: layers.conv2d_transpose(images(), 2, 3, 2),
    "conv3d_transpose": lambda: layers.conv3d_transpose(floats(1, 2, 2, 2, 2), 2, 2, 2),
    "separable_conv2d": lambda: layers.separable_conv2d(images(), 3, 3, 2),
    "depthwise": lambda: layers.separable_conv2d(images(), None, 3, 1, rate=2),
    "pools": lambda: [pool(images(), 2) for pool in (layers.avg_pool2d, layers.max_pool2d)],
    "pools in 3d": lambda: [
        pool(floats(1, 4, 4, 4, 1), 2) for pool in (layers.avg_pool3d, layers.max_pool3d)
    ],
    "fully_connected": lambda: layers.fully_connected(floats(2, 3, 4), 5, biases_initializer=None),
    "legacy_fully_connected": lambda: layers.legacy_fully_connected(floats(2, 4), 3),
    "bias_add": lambda: layers.bias_add(images()),
    "batch_norm": batch_norm,
    "batch_norm, in place": lambda: batch_norm(updates_collections=None, scale=True),
    "batch_norm, unfused": lambda: batch_norm(fused=False),
    "batch_norm, debiased": lambda: batch_norm(zero_debias_moving_mean=True),
    "batch_norm, renorm": lambda: batch_norm(renorm=True),
    "batch_norm, switched": lambda: batch_norm(is_training=tf.placeholder_with_default(False, [])),
    "layer_norm": lambda: layers.layer_norm(images() * 1e-3),
    "instance_norm": lambda: layers.instance_norm(images()),
    "group_norm": lambda: layers.group_norm(images(), 2),
    "gdn": lambda: layers.gdn(images()),
    "unit_norm": lambda: layers.unit_norm(images(), 3),
    "maxout": lambda: layers.maxout(images(), 2),
    "softmax": lambda: [layers.softmax(images()), layers.spatial_softmax(images())],
    "dropout": lambda: layers.dropout(images(), 0.5, is_training=False),
    "flatten": lambda: layers.flatten(images()),
    "one_hot_encoding": lambda: layers.one_hot_encoding(whole(3, 4), 3, 0.9, 0.1),
    "dense_to_sparse": lambda: layers.dense_to_sparse(whole(3, 2, 2)).indices,
    "sequences": lambda: layers.sequence_to_images(layers.images_to_sequence(images()), 6),
    "embed_sequence": lambda: layers.embed_sequence(whole(5, 2, 3), 5, 4),
    "bow_encoder": lambda: layers.bow_encoder(whole(5, 2, 3), 5, 4),
    "scale_gradient": lambda: layers.scale_gradient(layers.linear(floats(2, 2), 2), 3.0),
    "recompute_grad": lambda: layers.recompute_grad(lambda x: tf.tanh(x))(
        layers.linear(floats(2, 2), 2)
    ),
    "repeat and stack": lambda: layers.stack(
        layers.repeat(floats(2, 3), 2, layers.fully_connected, 4), layers.fully_connected, [3, 2]
    ),
    "regularizers": lambda: [
        regularizer(floats(5))
        for regularizer in (
            layers.l1_regularizer(0.3),
            layers.l2_regularizer(0.3),
            layers.l1_l2_regularizer(0.2, 0.4),
            layers.sum_regularizer([layers.l2_regularizer(0.1), tf.nn.l2_loss]),
        )
    ],
    "initializers": lambda: [
        spread(layers.xavier_initializer()),
        spread(layers.xavier_initializer_conv2d(uniform=False)),
        spread(layers.variance_scaling_initializer()),
        spread(layers.variance_scaling_initializer(1.0, "FAN_OUT", True)),
    ],
    **{f"optimize_loss, {n}": lambda n=n: optimize_loss(n) for n in layers.OPTIMIZER_CLS_NAMES},
    "optimize_loss, clipped": lambda: optimize_loss("SGD", clip_gradients=0.1),
    "feature columns": feature_columns,
    "resnet_v1": lambda: resnet(resnet_v1, resnet_v1.resnet_v1_block, resnet_v1.resnet_v1),
    "resnet_v2": lambda: resnet(resnet_v2, resnet_v2.resnet_v2_block, resnet_v2.resnet_v2),
    "vgg": vgg_names,
    "slim.learning": slim_train,
    "slim.dataset": slim_dataset,
    "checkpoints": checkpoints,
    "variable lists": variable_lists,
    "zero_initializer": lambda: zeroed(False),
    "zero_initializer, resource": lambda: zeroed(True),
    "framework": lambda: [
        framework.sort(floats(5)),
        framework.argsort(floats(5)),
        framework.reduce_sum_n([floats(2), floats(2)]),
        framework.smart_cond(True, lambda: floats(1), lambda: floats(2)),
        framework.with_shape([2], floats(2)),
        framework.nest.map_structure(tf.abs, {"a": floats(2)}),
    ],
    **{
        f"losses.{name}": lambda name=name: getattr(losses, name)(
            tf.sigmoid(floats(4, 3)), tf.one_hot(whole(3, 4), 3)
        )
        for name in [
            "absolute_difference",
            "hinge_loss",
            "log_loss",
            "mean_pairwise_squared_error",
            "sigmoid_cross_entropy",
            "softmax_cross_entropy",
        ]
    },
    "triplet loss": lambda: losses.metric_learning.triplet_semihard_loss(whole(2, 6), floats(6, 3)),
    **{
        name: lambda name=name: streamed(name)
        for name in [
            "streaming_auc",
            "streaming_covariance",
            "streaming_pearson_correlation",
            "streaming_mean_absolute_error",
            "streaming_root_mean_squared_error",
        ]
    },
    **{
        name: lambda name=name: streamed(name, boolean=True)
        for name in ("streaming_accuracy", "streaming_precision", "streaming_recall")
    },
    "streaming_recall_at_thresholds": lambda: streamed("streaming_recall_at_thresholds", [0.4]),
}
