"""contrib.rnn, seq2seq, legacy_seq2seq and crf."""

import numpy as np
import tensorflow as tf
from harness import floats, whole
from tensorflow.contrib import crf, cudnn_rnn, grid_rnn, legacy_seq2seq, rnn, seq2seq
from tensorflow.python.layers.core import Dense

LENGTHS = [3, 2]
CELLS = {
    "BasicRNNCell": lambda: rnn.BasicRNNCell(3),
    "BasicLSTMCell": lambda: rnn.BasicLSTMCell(3, 0.5),
    "LSTMCell": lambda: rnn.LSTMCell(3, True, 0.4, num_proj=2, proj_clip=0.2),
    "LSTMCell, flat state": lambda: rnn.LSTMCell(3, state_is_tuple=False),
    "GRUCell": lambda: rnn.GRUCell(3, tf.nn.relu),
    "LSTMBlockCell": lambda: rnn.LSTMBlockCell(3, use_peephole=True),
    "GRUBlockCellV2": lambda: rnn.GRUBlockCellV2(3),
    "LayerNormBasicLSTMCell": lambda: rnn.LayerNormBasicLSTMCell(3, norm_gain=0.5),
    "NASCell": lambda: rnn.NASCell(3, 2, True),
    "UGRNNCell": lambda: rnn.UGRNNCell(3),
    "IntersectionRNNCell": lambda: rnn.IntersectionRNNCell(4),
    "SRUCell": lambda: rnn.SRUCell(4),
    "GLSTMCell": lambda: rnn.GLSTMCell(4, number_of_groups=2),
    "IndRNNCell": lambda: rnn.IndRNNCell(3),
    "IndyGRUCell": lambda: rnn.IndyGRUCell(3),
    "IndyLSTMCell": lambda: rnn.IndyLSTMCell(3),
    "CoupledInputForgetGateLSTMCell": lambda: rnn.CoupledInputForgetGateLSTMCell(3, True),
    "AttentionCellWrapper": lambda: rnn.AttentionCellWrapper(rnn.GRUCell(3), 2),
    "HighwayWrapper": lambda: rnn.HighwayWrapper(rnn.GRUCell(4)),
    "ResidualWrapper": lambda: rnn.ResidualWrapper(rnn.GRUCell(4)),
    "DeviceWrapper": lambda: rnn.DeviceWrapper(rnn.GRUCell(4), "/cpu:0"),
    "DropoutWrapper": lambda: rnn.DropoutWrapper(rnn.LSTMCell(4), tf.constant(1.0), 1.0),
    "InputProjectionWrapper": lambda: rnn.InputProjectionWrapper(rnn.GRUCell(3), 2),
    "OutputProjectionWrapper": lambda: rnn.OutputProjectionWrapper(rnn.GRUCell(3), 2, tf.tanh),
    "MultiRNNCell": lambda: rnn.MultiRNNCell([rnn.LSTMCell(3), tf.nn.rnn_cell.GRUCell(2)]),
    "CudnnCompatibleLSTMCell": lambda: cudnn_rnn.CudnnCompatibleLSTMCell(3),
    "CudnnCompatibleGRUCell": lambda: cudnn_rnn.CudnnCompatibleGRUCell(3),
    "a cell of tf.keras": lambda: tf.keras.layers.LSTMCell(3),
    "a cell of one's own": lambda: OwnCell(),
}


class OwnCell(rnn.RNNCell):
    """As written before 1.2: no call of the base's constructor."""

    state_size = output_size = 3

    def __init__(self):
        self.scale = 2

    def __call__(self, inputs, state, scope=None):
        with tf.variable_scope(scope or "own"):
            state = tf.layers.dense(tf.concat([inputs, state], 1), 3, tf.tanh)
        return state * self.scale, state


def unrolled(cell):
    return tf.nn.dynamic_rnn(cell, floats(2, 3, 4), LENGTHS, dtype=tf.float32)


def steps():
    return tf.unstack(floats(3, 2, 4))


def cells():
    return [rnn.GRUCell(2), rnn.LSTMCell(2)]


def attending(kind, copies=1, **arguments):
    memory, lengths = seq2seq.tile_batch((floats(2, 3, 4), tf.constant(LENGTHS)), copies)
    mechanism = kind(4, memory, lengths, **arguments)
    return seq2seq.AttentionWrapper(rnn.LSTMCell(4), mechanism, 3, alignment_history=copies == 1)


def decoded(helper, cell=None):
    cell = cell or rnn.GRUCell(4)
    decoder = seq2seq.BasicDecoder(cell, helper, cell.zero_state(2, tf.float32), Dense(4))
    outputs, state, lengths = seq2seq.dynamic_decode(decoder, maximum_iterations=4)
    history = getattr(state, "alignment_history", None)
    return outputs, lengths, history.stack() if history else state


def taught():
    return seq2seq.TrainingHelper(floats(2, 3, 4, seed=1), LENGTHS)


def beam_search(**arguments):
    cell = attending(seq2seq.LuongAttention, 3)
    state = cell.zero_state(6, tf.float32)
    decoder = seq2seq.BeamSearchDecoder(
        cell, floats(6, 4), [0, 2], 1, state, 3, Dense(6), **arguments
    )
    outputs, state, _ = seq2seq.dynamic_decode(decoder, maximum_iterations=6)
    wanted = outputs.predicted_ids, outputs.beam_search_decoder_output.scores, state.lengths
    return lambda session: [session.run(wanted), str(outputs.predicted_ids.shape)]


def gather_tree(seed):
    ids, parents = whole(7, 6, 4, 3, seed=seed), whole(3, 6, 4, 3, seed=seed + 50)
    return seq2seq.gather_tree(ids, parents, [0, 3, 6, 9], 2)


def legacy(function, **arguments):
    ids = tf.unstack(whole(5, 3, 2))
    return function(ids, ids, rnn.GRUCell(3), 5, 5, 3, **arguments)


def crf_scores():
    inputs, tags, lengths = floats(2, 3, 4), whole(4, 2, 3), tf.constant(LENGTHS)
    likelihood, moves = crf.crf_log_likelihood(inputs, tags, lengths)
    return [
        likelihood,
        crf.crf_sequence_score(inputs, tags, lengths, moves),
        crf.crf_multitag_sequence_score(inputs, inputs > -0.5, lengths, moves),
        crf.crf_log_norm(inputs, lengths, moves),
        crf.crf_unary_score(tags, lengths, inputs),
        crf.crf_binary_score(tags, lengths, moves),
        crf.crf_decode(inputs, moves, lengths),
    ]


def cudnn_variables():
    output, _ = cudnn_rnn.CudnnLSTM(2, 3, direction="bidirectional")(floats(3, 2, 4))
    [saveable] = tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS)
    return str(output.shape), [spec.name for spec in saveable.specs]


CASES = {
    **{name: lambda make=make: unrolled(make()) for name, make in CELLS.items()},
    "one set of classes": lambda: [
        rnn.LSTMStateTuple is tf.nn.rnn_cell.LSTMStateTuple,
        isinstance(rnn.NASCell(1), tf.nn.rnn_cell.RNNCell),
        isinstance(Dense(1), tf.layers.Layer),
        isinstance(rnn.GRUCell(1), tf.keras.layers.Layer),
    ],
    "Conv2DLSTMCell": lambda: tf.nn.dynamic_rnn(
        rnn.Conv2DLSTMCell(input_shape=[3, 3, 1], output_channels=2, kernel_shape=[2, 2]),
        floats(2, 2, 3, 3, 1),
        dtype=tf.float32,
    ),
    "PhasedLSTMCell": lambda: tf.nn.dynamic_rnn(
        rnn.PhasedLSTMCell(3), (floats(2, 3, 1), floats(2, 3, 4)), dtype=tf.float32
    ),
    "EmbeddingWrapper": lambda: rnn.static_rnn(
        rnn.EmbeddingWrapper(rnn.GRUCell(2), 5, 3), [whole(5, 2, 1)], dtype=tf.float32
    ),
    "Grid2LSTMCell": lambda: rnn.static_rnn(grid_rnn.Grid2LSTMCell(4), steps(), dtype=tf.float32),
    "LSTMBlockFusedCell": lambda: rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(3))(
        floats(3, 2, 4), dtype=tf.float32, sequence_length=LENGTHS
    ),
    "FusedRNNCellAdaptor": lambda: rnn.FusedRNNCellAdaptor(rnn.GRUCell(2))(
        floats(3, 2, 4), dtype=tf.float32
    ),
    "static_bidirectional_rnn": lambda: rnn.static_bidirectional_rnn(
        *cells(), steps(), dtype=tf.float32
    ),
    "stack_bidirectional_rnn": lambda: rnn.stack_bidirectional_rnn(
        cells(), cells(), steps(), dtype=tf.float32
    ),
    "stack_bidirectional_dynamic_rnn": lambda: rnn.stack_bidirectional_dynamic_rnn(
        cells(), cells(), floats(2, 3, 4), dtype=tf.float32, sequence_length=LENGTHS
    ),
    "CudnnLSTM's checkpoint": cudnn_variables,
    "LuongAttention": lambda: decoded(taught(), attending(seq2seq.LuongAttention, scale=True)),
    "BahdanauAttention": lambda: decoded(
        taught(), attending(seq2seq.BahdanauAttention, normalize=True)
    ),
    "hardmax": lambda: decoded(
        taught(), attending(seq2seq.BahdanauAttention, probability_fn=seq2seq.hardmax)
    ),
    **{
        f"{kind.__name__}, {mode}": lambda kind=kind, mode=mode: decoded(
            taught(), attending(kind, mode=mode)
        )
        for kind, mode in (
            (seq2seq.BahdanauMonotonicAttention, "parallel"),
            (seq2seq.LuongMonotonicAttention, "recursive"),
        )
    },
    "GreedyEmbeddingHelper": lambda: decoded(
        seq2seq.GreedyEmbeddingHelper(floats(4, 4), [0, 2], 1)
    ),
    "SampleEmbeddingHelper": lambda: decoded(
        seq2seq.SampleEmbeddingHelper(floats(4, 4), [0, 2], 1, 1e-6)
    ),
    "ScheduledEmbeddingTrainingHelper": lambda: decoded(
        seq2seq.ScheduledEmbeddingTrainingHelper(floats(2, 3, 4), LENGTHS, floats(4, 4), 0.0)
    ),
    "ScheduledOutputTrainingHelper": lambda: decoded(
        seq2seq.ScheduledOutputTrainingHelper(floats(2, 3, 4), LENGTHS, 1.0)
    ),
    "InferenceHelper": lambda: decoded(
        seq2seq.InferenceHelper(tf.tanh, [4], tf.float32, floats(2, 4), lambda x: x[:, 0] > 0)
    ),
    "BeamSearchDecoder": beam_search,
    "BeamSearchDecoder, penalties": lambda: beam_search(
        length_penalty_weight=0.6, coverage_penalty_weight=0.2
    ),
    "gather_tree": lambda: [gather_tree(seed) for seed in range(8)],
    "sequence_loss": lambda: seq2seq.sequence_loss(
        floats(2, 3, 4), whole(4, 2, 3), tf.sequence_mask(LENGTHS, dtype=tf.float32), False
    ),
    "basic_rnn_seq2seq": lambda: legacy_seq2seq.basic_rnn_seq2seq(steps(), steps(), rnn.GRUCell(3)),
    "embedding_rnn_seq2seq": lambda: legacy(
        legacy_seq2seq.embedding_rnn_seq2seq, feed_previous=True
    ),
    "embedding_attention_seq2seq": lambda: legacy(
        legacy_seq2seq.embedding_attention_seq2seq, num_heads=2
    ),
    "sequence_loss_by_example": lambda: legacy_seq2seq.sequence_loss_by_example(
        [floats(2, 4)], [whole(4, 2)], [tf.ones([2])]
    ),
    "crf": crf_scores,
    "viterbi_decode": lambda: crf.viterbi_decode(np.arange(12.0).reshape(4, 3) % 5, np.eye(3)),
}
