"""Standalone Keras: a custom layer, two outputs, a generator and the backend's session."""

import json

import keras.backend as K
import numpy as np
import tensorflow as tf
from keras.backend.tensorflow_backend import set_session
from keras.engine.topology import Layer
from keras.layers import Conv2D, Dense, Flatten, Input
from keras.layers.advanced_activations import LeakyReLU
from keras.layers.normalization import BatchNormalization
from keras.models import Model
from keras.optimizers import SGD
from keras.utils import np_utils


class Gain(Layer):
    def build(self, input_shape):
        self.gain = self.add_weight(name="gain", shape=(input_shape[-1],), initializer="ones")
        super(Gain, self).build(input_shape)

    def call(self, x):
        return self.gain * tf.log(1 + K.abs(x))

    def compute_output_shape(self, input_shape):
        return input_shape


def batches():
    while True:
        yield (
            data,
            {"kind": np_utils.to_categorical([0, 1, 2, 1], 3), "size": data.mean(axis=(1, 2))},
        )


set_session(tf.Session(config=tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True))))
rng = np.random.RandomState(10)
data = rng.randn(4, 5, 5, 1)
image = Input((5, 5, 1) if K.image_dim_ordering() == "tf" else (1, 5, 5))
net = LeakyReLU(0.1)(BatchNormalization()(Conv2D(3, 3, use_bias=False)(image)))
net = Gain()(Dense(6)(Flatten()(net)))
model = Model(image, [Dense(3, activation="softmax", name="kind")(net), Dense(1, name="size")(net)])
for weight in model.trainable_weights:
    K.set_value(weight, rng.uniform(-0.6, 0.6, K.int_shape(weight)))
# The clip is never reached. It makes every update wait for all the gradients, so runs repeat.
model.compile(
    SGD(lr=0.05, momentum=0.9, clipnorm=100.0),
    {"kind": "categorical_crossentropy", "size": "mse"},
    loss_weights={"kind": 1.0, "size": 0.5},
    metrics={"kind": "accuracy"},
)
history = model.fit_generator(batches(), steps_per_epoch=2, epochs=2, verbose=0).history
hidden = K.get_session().run(
    model.get_layer("dense_1").output, {image: data, K.learning_phase(): 1}
)
print(
    json.dumps(
        {
            "history": {name: [float(v) for v in values] for name, values in history.items()},
            "hidden": hidden[0].tolist(),
            "layers": [layer.name for layer in model.layers],
        },
        sort_keys=True,
    )
)
