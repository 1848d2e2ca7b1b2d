"""The compiled operation of beam search."""

from typing import Any, Optional

import tensorflow as tf


def gather_tree(
    step_ids: Any,
    parent_ids: Any,
    max_sequence_lengths: Any,
    end_token: Any,
    name: Optional[str] = None,
) -> Any:
    """Follows each beam back through its parents. The ids are [time, batch, beam]."""
    with tf.name_scope(name, "GatherTree", [step_ids, parent_ids]) as scope:
        step_ids, parent_ids = (tf.cast(ids, tf.int32) for ids in (step_ids, parent_ids))
        steps, batch, width = tf.unstack(tf.shape(step_ids), 3)
        lengths = tf.reshape(max_sequence_lengths, [1, -1, 1])
        is_inside = tf.reshape(tf.range(steps), [-1, 1, 1]) < lengths
        own_beams = tf.tile(tf.range(width)[None], [batch, 1])

        def back(later: Any, step: Any) -> Any:
            ids, parents, inside = step
            beams = later[1]
            earlier = tf.where_v2(inside, tf.gather(parents, beams, batch_dims=1), beams)
            return tf.gather(ids, beams, batch_dims=1), earlier

        own_beams.set_shape(step_ids.shape[1:])
        rows, start = (step_ids, parent_ids, is_inside), (own_beams, own_beams)
        tokens, _ = tf.scan(back, rows, start, back_prop=False, reverse=True)
        ends_before = tf.cumsum(tf.cast(tf.equal(tokens, end_token), tf.int32), exclusive=True)
        beams = tf.where_v2(is_inside & tf.equal(ends_before, 0), tokens, end_token, name=scope)
        beams.set_shape(step_ids.shape)
        return beams
