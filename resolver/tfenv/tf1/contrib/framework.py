"""The compiled operations behind zero_initializer."""

from typing import Any, Optional

import tensorflow as tf


def zero_initializer(ref: Any, name: Optional[str] = None) -> Any:
    return tf.assign(ref, tf.zeros(ref.shape, ref.dtype.base_dtype), name=name)


def zero_var_initializer(var: Any, dtype: Any, shape: Any, name: Optional[str] = None) -> Any:
    assigned = tf.raw_ops.AssignVariableOp(resource=var, value=tf.zeros(shape, dtype))
    with tf.control_dependencies([assigned]):
        return tf.identity(var, name)
