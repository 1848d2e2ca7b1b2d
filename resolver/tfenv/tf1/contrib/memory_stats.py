"""The compiled operations that tell how much of a device's memory is in use."""

from typing import Any

import tensorflow as tf

from ..lacking import unusable

bytes_limit = unusable("tensorflow.contrib.memory_stats.BytesLimit")


def bytes_in_use() -> Any:
    return _reading("current", "BytesInUse")


def max_bytes_in_use() -> Any:
    return _reading("peak", "MaxBytesInUse")


def _reading(key: str, name: str) -> Any:
    device = tf.DeviceSpec.from_string(tf.no_op().device)

    def read() -> int:
        # As in 1.15, nothing is counted on the CPU.
        if device.device_type == "CPU" or not tf.config.experimental.get_visible_devices("GPU"):
            return 0
        return int(tf.config.experimental.get_memory_info(f"GPU:{device.device_index or 0}")[key])

    with tf.device(None), tf.device("/cpu:0"):
        return tf.reshape(
            tf.py_func(lambda: tf.int64.as_numpy_dtype(read()), [], tf.int64), [], name
        )
