"""Runs inside an environment, and does what makes TensorFlow log at the start of any program."""

import tensorflow as tf

first = getattr(getattr(tf, "compat", tf), "v1", tf)
with first.Graph().as_default(), first.Session() as session:
    session.run(first.constant(1.0) + 1)
