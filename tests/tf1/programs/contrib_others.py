"""The smaller parts of contrib."""

import glob
import os

import numpy as np
import tensorflow as tf
from harness import after, floats, folder, numbers, whole
from tensorflow.contrib import data, distributions, image, learn, lookup, opt, tpu, training
from tensorflow.contrib.tensorboard.plugins import projector

contrib = tf.contrib


def elements(transformation, dataset=None):
    dataset = dataset or tf.data.Dataset.range(7)
    following, found = dataset.apply(transformation).make_one_shot_iterator().get_next(), []
    with tf.Session() as session:
        try:
            while True:
                found.append(session.run(following))
        except tf.errors.OutOfRangeError:
            return found


def hparams():
    values = training.HParams(rate=0.1, sizes=[1, 2], name="a", on=False)
    values.parse("rate=2e-3,sizes=[4],on=true").parse_json('{"name": "b"}')
    values.set_hparam("sizes", [5, 6])
    values.del_hparam("on")
    again = training.HParams(hparam_def=values.to_proto())
    return values.values(), values.get("none", 3), "rate" in values, again.sizes


def minimised(make, sparse=False):
    weights = tf.get_variable("weights", [3, 2])
    # A gradient that read the weights would race with their decay, in 1.15 too.
    slopes = np.float32([0.5, -1.5])
    loss = tf.reduce_sum((tf.gather(weights, [0, 2]) if sparse else weights) * slopes)
    return after(3, make().minimize(loss, tf.train.get_or_create_global_step()), weights)


def with_scipy():
    weights = tf.get_variable("weights", [2])
    optimizer = opt.ScipyOptimizerInterface(
        tf.reduce_sum((weights - [1, 2]) ** 2), var_to_bounds={weights: (0, 1.5)}
    )
    return lambda session: optimizer.minimize(session) or session.run(weights).round(3)


def summaries():
    logs = folder()
    step = tf.train.get_or_create_global_step()
    with contrib.summary.create_file_writer(logs).as_default():
        with contrib.summary.record_summaries_every_n_global_steps(2):
            contrib.summary.scalar("half", tf.to_float(step) / 2)
        flush = contrib.summary.flush()
    with tf.Session() as session:
        session.run([step.initializer, contrib.summary.summary_writer_initializer_op()])
        for count in range(4):
            step.load(count, session)
            session.run(contrib.summary.all_summary_ops())
        session.run(flush)
    events = tf.train.summary_iterator(glob.glob(f"{logs}/events*")[0])
    return [(e.step, v.tag, v.simple_value) for e in events for v in e.summary.value]


def embedding_projector():
    logs, config = folder(), projector.ProjectorConfig()
    config.embeddings.add().tensor_name = "words"
    projector.visualize_embeddings(tf.summary.FileWriter(logs), config)
    with open(os.path.join(logs, "projector_config.pbtxt")) as file:
        return file.read()


def vocabulary():
    processor = learn.preprocessing.VocabularyProcessor(4)
    ids = list(processor.fit_transform(["to be or", "not to be at all"]))
    path = os.path.join(folder(), "vocabulary")
    processor.save(path)
    return ids, list(type(processor).restore(path).reverse(ids))


def inputs():
    return {"x": floats(8, 2)}, whole(2, 8, 1)


def learn_estimator():
    model = learn.LinearClassifier([contrib.layers.real_valued_column("x", 2)], folder())
    result = model.fit(input_fn=inputs, steps=3).evaluate(input_fn=inputs, steps=1)
    return result, model.get_variable_names()


def model_fn(features, labels, mode, params=None):
    logits = tf.layers.dense(features["x"], 2, kernel_initializer=tf.ones_initializer())
    if mode == learn.ModeKeys.INFER:
        return tf.estimator.EstimatorSpec(mode, {"logits": logits})
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    optimizer = contrib.estimator.clip_gradients_by_norm(tf.train.MomentumOptimizer(0.1, 0.9), 0.1)
    return tf.estimator.EstimatorSpec(
        mode, None, loss, optimizer.minimize(loss, tf.train.get_global_step())
    )


def served():
    estimator = tf.estimator.Estimator(model_fn, folder()).train(inputs, steps=2)
    receiver = tf.estimator.export.build_raw_serving_input_receiver_fn(
        {"x": tf.placeholder(tf.float32, [None, 2])}
    )
    path = estimator.export_savedmodel(folder(), receiver)
    return contrib.predictor.from_saved_model(path)({"x": numbers(1, 2)})


def mirrored():
    def own_model(features, labels, mode):
        loss = tf.reduce_mean(
            tf.layers.dense(features["x"], 1, kernel_initializer=tf.ones_initializer()) ** 2
        )
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, None, loss, train)

    config = tf.estimator.RunConfig(
        train_distribute=contrib.distribute.MirroredStrategy(num_gpus=0)
    )
    estimator = tf.estimator.Estimator(own_model, folder(), config)
    estimator.train(lambda: tf.data.Dataset.from_tensors(inputs()).repeat(), steps=2)
    return estimator.get_variable_value("dense/kernel")


def tpu_predictions():
    def own_model(features, labels, mode, params):
        return tpu.TPUEstimatorSpec(
            mode, {"twice": tf.layers.dense(features, 1, kernel_initializer=tf.ones_initializer())}
        )

    config = tpu.RunConfig(model_dir=folder(), tpu_config=tpu.TPUConfig(2, num_shards=8))
    estimator = tpu.TPUEstimator(own_model, config=config, use_tpu=False, predict_batch_size=2)
    return list(estimator.predict(lambda params: tf.data.Dataset.from_tensors(floats(2, 3))))


def edited():
    first = tf.constant(1.0)
    return contrib.graph_editor.graph_replace(tf.sin(first) * 2, {first: tf.constant(2.0)})


def quantised():
    output = contrib.layers.conv2d(
        floats(1, 4, 4, 1), 2, 2, normalizer_fn=contrib.layers.batch_norm
    )
    contrib.quantize.create_training_graph()
    return lambda session: session.run(output).shape


def staged():
    area = contrib.staging.StagingArea([tf.float32])
    return after(1, area.put([floats(2)]), area.get())


def turned():
    pixels = tf.get_variable("pixels", [1, 5, 5, 1])
    return [
        image.rotate(pixels, 0.4, "BILINEAR"),
        image.translate(pixels, [1, 2]),
        image.transform(pixels, [1, 0.2, 0, 0.1, 1, 0, 0, 0], output_shape=[3, 4]),
        image.dense_image_warp(pixels, floats(1, 5, 5, 2)),
    ]


def normals():
    first = distributions.MultivariateNormalDiag(floats(3), tf.exp(floats(3, seed=1)))
    second = distributions.MultivariateNormalTriL(floats(3, seed=2), tf.eye(3))
    mixture = distributions.Mixture(distributions.Categorical([0.1, 0.4]), [first, second])
    squashed = distributions.TransformedDistribution(
        distributions.Normal(0.0, 1.0), distributions.bijectors.Sigmoid()
    )
    return [
        first.entropy(),
        distributions.kl_divergence(first, second),
        mixture.log_prob(floats(3)),
        squashed.log_prob(0.3),
        distributions.RelaxedOneHotCategorical(0.5, floats(2)).log_prob([0.3, 0.7]),
        distributions.percentile(floats(9), 30),
    ]


def k_means():
    model = contrib.factorization.KMeansClustering(2, folder(), numbers(2, 2), use_mini_batch=False)
    return model.train(lambda: floats(6, 2), steps=2).cluster_centers()


OPTIMIZERS = {
    "AdamWOptimizer": lambda: opt.AdamWOptimizer(0.1, 0.1),
    "MomentumWOptimizer": lambda: opt.MomentumWOptimizer(0.1, 0.1, 0.9),
    "AdaMaxOptimizer": lambda: opt.AdaMaxOptimizer(0.1),
    "NadamOptimizer": lambda: opt.NadamOptimizer(0.1),
    "LazyAdamOptimizer": lambda: opt.LazyAdamOptimizer(0.1),
    "LARSOptimizer": lambda: opt.LARSOptimizer(0.1),
    "AddSignOptimizer": lambda: opt.AddSignOptimizer(),
    "PowerSignOptimizer": lambda: opt.PowerSignOptimizer(),
    "MovingAverageOptimizer": lambda: opt.MovingAverageOptimizer(tf.train.AdamOptimizer(0.1)),
    "LossScaleOptimizer": lambda: contrib.mixed_precision.LossScaleOptimizer(
        tf.train.AdamOptimizer(0.1), contrib.mixed_precision.FixedLossScaleManager(8)
    ),
}
CASES = {
    "map_and_batch": lambda: elements(data.map_and_batch(tf.square, 3, drop_remainder=True)),
    "batch_and_drop_remainder": lambda: elements(data.batch_and_drop_remainder(3)),
    "padded_batch_and_drop_remainder": lambda: elements(
        data.padded_batch_and_drop_remainder(2, [None]), tf.data.Dataset.range(4).map(tf.range)
    ),
    "sliding_window_batch": lambda: elements(data.sliding_window_batch(3, window_shift=2)),
    "group_by_window": lambda: elements(
        data.group_by_window(lambda x: x % 2, lambda _, d: d.batch(2), 2)
    ),
    "parallel_interleave": lambda: elements(data.parallel_interleave(tf.data.Dataset.range, 2)),
    "shuffle_and_repeat": lambda: sorted(elements(data.shuffle_and_repeat(3, 2))),
    "enumerate_dataset": lambda: elements(data.enumerate_dataset(5)),
    "scan": lambda: elements(data.scan(np.int64(0), lambda total, x: (total + x, total))),
    "unique": lambda: elements(data.unique(), tf.data.Dataset.range(5).map(lambda x: x // 2)),
    "unbatch": lambda: elements(data.unbatch(), tf.data.Dataset.range(5).batch(2)),
    "ignore_errors": lambda: elements(
        data.ignore_errors(), tf.data.Dataset.range(3).map(lambda x: 6 // x)
    ),
    "assert_element_shape": lambda: elements(data.assert_element_shape(tf.TensorShape([]))),
    "bucket_by_sequence_length": lambda: elements(
        data.bucket_by_sequence_length(tf.size, [3], [2, 2]), tf.data.Dataset.range(6).map(tf.range)
    ),
    "reduce_dataset": lambda: data.reduce_dataset(
        tf.data.Dataset.range(5), data.Reducer(lambda _: np.int64(0), tf.add, tf.identity)
    ),
    "HParams": hparams,
    "parse_values": lambda: training.parse_values("a=1,b[1]=0.5", {"a": int, "b": float}),
    "clip_gradient_norms": lambda: training.clip_gradient_norms([(floats(3), None)], 0.1)[0][0],
    **{name: lambda make=make: minimised(make) for name, make in OPTIMIZERS.items()},
    "LazyAdamOptimizer, sparse": lambda: minimised(OPTIMIZERS["LazyAdamOptimizer"], True),
    "ScipyOptimizerInterface": with_scipy,
    "summary": summaries,
    "projector": embedding_projector,
    "VocabularyProcessor": vocabulary,
    "learn.LinearClassifier": learn_estimator,
    "predictor": served,
    "MirroredStrategy": mirrored,
    "TPUEstimator.predict": tpu_predictions,
    "lookup": lambda: [
        lookup.index_table_from_tensor(["a", "b"], 1).lookup(tf.constant(["b", "c"])),
        lookup.index_to_string_table_from_tensor(["a"]).lookup(tf.constant([0, 3], tf.int64)),
        lookup.HashTable(lookup.KeyValueTensorInitializer(["a"], [2]), -1).lookup(tf.constant("a")),
    ],
    "graph_editor": edited,
    "quantize": quantised,
    "StagingArea": staged,
    "image": turned,
    "distributions": normals,
    "signal": lambda: tf.abs(contrib.signal.stft(floats(32), 8, 4)),
    "sparsemax": lambda: contrib.sparsemax.sparsemax(floats(2, 3)),
    "odeint": lambda: contrib.integrate.odeint(lambda y, _: -y, 1.0, [0.0, 1.0]),
    "nn": lambda: contrib.nn.scaled_softplus(floats(3), 0.5),
    "util": lambda: contrib.util.make_ndarray(contrib.util.make_tensor_proto([1, 2])),
    "memory_stats": lambda: contrib.memory_stats.MaxBytesInUse().dtype.name,
    "keras": lambda: contrib.keras.layers.Dense(2)(floats(2, 3)),
    "KMeans": k_means,
    "eager": lambda: contrib.eager.Variable(1.0).op.type,
}
