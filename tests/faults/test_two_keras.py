"""Objects of one Keras package, given to another. The errors are from 1.15 and 2.17."""

import pytest

from tests.faults.test_reasoning import traceback

OWN_KERAS = ("tensorflow_core/python/keras/optimizer_v2/optimizer_v2.py", "var.constraint(var)")
TENSORS = (
    'TypeError: Exception encountered when calling layer "concatenate" (type Concatenate).\n\n'
    "Tensors in list passed to 'values' of 'ConcatV2' Op have types that don't all match.\n\n"
    "  • inputs=['tf.Tensor(shape=(None, 3))', '<KerasTensor shape=(None, 3), dtype=float32>']"
)


@pytest.mark.parametrize(
    ("error", "frames", "told"),
    [
        (
            "TypeError: object of type 'InputLayer' has no len()",
            [("keras/engine/network.py", "for i in range(len(node.inbound_layers)):")],
            "two Keras packages",
        ),
        (
            "TypeError: ExponentialDecay.__call__() missing 1 required positional argument: 'step'",
            [("keras/src/optimizers/base_optimizer.py", "return self._learning_rate()")],
            "two Keras packages",
        ),
        (
            "RuntimeError: Variable *= value not supported.",
            [OWN_KERAS, ("keras/constraints.py", "w *= desired")],
            "of keras and of tensorflow.python.keras",
        ),
        (TENSORS, [("tf_keras/src/backend.py", "tf.concat(tensors)")], "keras and of tf_keras"),
        (
            "ValueError: Failed to find data adapter that can handle input: <class '__main__.S'>",
            [("tf_keras/src/engine/data_adapter.py", "raise ValueError(")],
            "A Sequence of another Keras",
        ),
    ],
)
def test_the_mix_is_the_likely_cause(explained, error, frames, told):
    cause = explained(traceback(error, "model.fit(x)", *frames)).findings[0]
    assert cause.is_problem and not cause.is_certain
    assert told in cause.message


def test_a_variable_without_a_value_in_keras_is_one_of_another_session(explained):
    error = "FailedPreconditionError: Attempting to use uninitialized value dense/bias"
    in_keras = explained(traceback(error, "model.fit(x)", OWN_KERAS)).findings[0]
    assert "each have a session" in in_keras.remedy
    assert "Keras" not in explained(traceback(error, "session.run(y)")).findings[0].message
