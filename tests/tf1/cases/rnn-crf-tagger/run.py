"""A tagger: a bidirectional LSTM, stacked GRUs and a CRF."""

import json

import numpy as np
import tensorflow as tf
from tensorflow.contrib import rnn

rng = np.random.RandomState(5)
words = tf.constant(rng.randint(9, size=(3, 5)))
tags = tf.constant(rng.randint(4, size=(3, 5)), tf.int32)
lengths = tf.constant([5, 3, 4])
embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [9, 4]), words)

forward = rnn.DropoutWrapper(rnn.LSTMCell(3, use_peepholes=True), output_keep_prob=1.0)
both, _ = tf.nn.bidirectional_dynamic_rnn(
    forward, rnn.BasicLSTMCell(3), embedded, lengths, dtype=tf.float32
)
upper = rnn.MultiRNNCell(
    [rnn.GRUCell(6), rnn.ResidualWrapper(rnn.GRUCell(6)), rnn.LayerNormBasicLSTMCell(5)]
)
scores, state = tf.nn.dynamic_rnn(
    rnn.OutputProjectionWrapper(upper, 4),
    tf.concat(both, -1),
    lengths,
    dtype=tf.float32,
    scope="upper",
)
likelihood, transitions = tf.contrib.crf.crf_log_likelihood(scores, tags, lengths)
loss = -tf.reduce_mean(likelihood)
best, best_score = tf.contrib.crf.crf_decode(scores, transitions, lengths)
train = tf.train.GradientDescentOptimizer(0.02).minimize(loss)

with tf.Session() as sess:
    variables = sorted(tf.global_variables(), key=lambda v: v.op.name)
    for v in variables:
        v.load(rng.uniform(-0.7, 0.7, v.shape.as_list()))
    losses = []
    for _ in range(3):
        losses.append(float(loss.eval()))
        train.run()
    path, path_score = tf.contrib.crf.viterbi_decode(scores.eval()[1, :3], transitions.eval())
    print(
        json.dumps(
            {
                "losses": losses,
                "best": [row[:n].tolist() for row, n in zip(best.eval(), lengths.eval())],
                "best_score": best_score.eval().tolist(),
                "viterbi": [[int(tag) for tag in path], float(path_score)],
                "state_is_tuple": isinstance(state[-1], rnn.LSTMStateTuple),
                "variables": [v.op.name for v in variables],
            }
        )
    )
