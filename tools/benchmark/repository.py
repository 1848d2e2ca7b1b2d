"""A made-up repository, whose files use real names about as densely as real model code does."""

import random
from pathlib import Path

from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.names import name_table

_HOLDERS = {
    "tf": "tensorflow",
    "tf.nn": "tensorflow.nn",
    "layers": "tensorflow.keras.layers",
    "np": "numpy",
    "pd": "pandas",
    "ndimage": "scipy.ndimage",
    "cv2": "cv2",
}
_HEADER = """\
# A licence, as most files begin with one.
import os

import cv2
import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import ndimage
from tensorflow.keras import layers

from . import module_0
"""
_FUNCTION = """

def step_{number}(inputs, rate=0.1, name="step"):
    '''Transforms the inputs, and returns them with their mean.

    Args:
      inputs: a tensor of any shape, whose first axis is the batch.
      rate: how much of it to keep, from 0 to 1.
    '''
    if rate > 1:
        raise ValueError("The rate must be at most 1, and is %s" % rate)
    # The order matters, since the second call reads what the first one wrote.
    outputs = {first}(inputs, name=os.path.join(name, "first"))
    for index in range(len(outputs)):
        outputs[index] = {second}(outputs[index] * rate, axis=-1)
    return outputs, sum(outputs) / len(outputs)
"""
_FUNCTIONS_IN_A_FILE = 12
_NAMES_OF_A_MODULE = 150


def write_repository(folder: Path, files: int) -> None:
    """Each file has about 200 lines."""
    chance, calls = random.Random(0), []
    for alias, holder in _HOLDERS.items():
        table = name_table(shipped_matrix().folder, holder.partition(".")[0])
        names = [
            name
            for name, bits in table.namespace(holder).names.items()
            if bits > table.everywhere // 2
        ]
        calls += [f"{alias}.{name}" for name in chance.choices(names, k=_NAMES_OF_A_MODULE)]
    for number in range(files):
        path = folder / "models" / f"part_{number // 20}" / f"module_{number % 20}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        functions = (
            _FUNCTION.format(number=index, first=chance.choice(calls), second=chance.choice(calls))
            for index in range(_FUNCTIONS_IN_A_FILE)
        )
        path.write_text(_HEADER + "".join(functions))
    (folder / "requirements.txt").write_text("tensorflow\nnumpy\npandas\nscipy\n")
