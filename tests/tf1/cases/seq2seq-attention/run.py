"""An encoder and a decoder with additive attention: teacher forcing, then greedy decoding."""

import json

import numpy as np
import tensorflow as tf
from tensorflow.contrib import seq2seq
from tensorflow.contrib.rnn import GRUCell

VOCABULARY, START, END, BATCH = 8, 0, 1, 3
rng = np.random.RandomState(6)
source = tf.constant(rng.randint(2, VOCABULARY, (BATCH, 5)), tf.int32)
target = tf.constant([[4, 2, 6, END], [3, 5, 7, END], [6, END, END, END]])
source_lengths, target_lengths = tf.constant([5, 2, 4]), tf.constant([4, 4, 2])
table = tf.get_variable("table", [VOCABULARY, 4])
memory, summary = tf.nn.dynamic_rnn(
    GRUCell(6), tf.gather(table, source), source_lengths, dtype=tf.float32
)


def decode(helper, reuse):
    with tf.variable_scope("speller", reuse=reuse):
        attention = seq2seq.BahdanauAttention(5, memory, memory_sequence_length=source_lengths)
        cell = seq2seq.AttentionWrapper(
            GRUCell(6), attention, attention_layer_size=5, alignment_history=True
        )
        state = cell.zero_state(BATCH, tf.float32).clone(cell_state=summary)
        decoder = seq2seq.BasicDecoder(
            cell, helper, state, output_layer=tf.layers.Dense(VOCABULARY, name="out")
        )
        return seq2seq.dynamic_decode(decoder, impute_finished=True, maximum_iterations=6)


shifted = tf.concat([tf.fill([BATCH, 1], START), target[:, :-1]], 1)
taught, final, _ = decode(seq2seq.TrainingHelper(tf.gather(table, shifted), target_lengths), False)
guessed, _, guessed_lengths = decode(
    seq2seq.GreedyEmbeddingHelper(table, [START] * BATCH, END), True
)
loss = seq2seq.sequence_loss(
    taught.rnn_output, target, tf.sequence_mask(target_lengths, dtype=tf.float32)
)
train = tf.train.GradientDescentOptimizer(0.2).minimize(loss)

with tf.Session() as sess:
    variables = sorted(tf.global_variables(), key=lambda v: v.op.name)
    for v in variables:
        v.load(rng.uniform(-0.9, 0.9, v.shape.as_list()))
    print(
        json.dumps(
            {
                "losses": [float(sess.run([loss, train])[0]) for _ in range(4)],
                "first_alignment": final.alignment_history.stack().eval()[0].tolist(),
                "greedy": guessed.sample_id.eval().tolist(),
                "greedy_lengths": guessed_lengths.eval().tolist(),
                "variables": [v.op.name for v in variables],
            }
        )
    )
