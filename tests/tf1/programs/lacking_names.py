"""Prints each name whose error does not say that the layer lacks it, for two ways of asking."""

from importlib import import_module

import tensorflow as tf
from tfenv_tf1.settings import LACKING


def as_attribute(holder, name):
    return getattr(import_module(holder), name)


def by_import(holder, name):
    exec(f"from {holder} import {name}")


def is_loud(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return "layer lacks" in str(error) and "--no-tf1-layer" in str(error)
    return False


for path in [*sorted(LACKING), "tensorflow.no_such_name"]:
    for ask in (as_attribute, by_import):
        if not is_loud(ask, *path.rsplit(".", 1)):
            print(path)
assert is_loud(tf.contrib.image.connected_components, tf.ones([2, 2]))
