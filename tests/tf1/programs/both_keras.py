"""The same models in tf.keras and in standalone Keras. Each keeps its own defaults and names."""

import os

import keras
import numpy as np
import tensorflow as tf
from harness import folder, numbers


def fitted(api, shape, layers, optimizer="sgd", loss="mse"):
    """Trains from seeded weights, and loads the saved model again."""
    session = tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=1))
    api.backend.set_session(session)
    api.backend.reset_uids()
    inputs = outputs = api.layers.Input(shape)
    for layer in layers(api.layers):
        outputs = layer(outputs)
    outputs = api.layers.Flatten()(outputs) if len(outputs.shape) > 2 else outputs
    outputs = api.layers.Dense(2, activation="softmax")(outputs)
    model = api.models.Model(inputs, outputs)
    for index, weight in enumerate(model.trainable_weights):
        api.backend.set_value(weight, numbers(*api.backend.int_shape(weight), seed=index) / 2)
    # The clip is never reached. It makes every update wait for all the gradients.
    chosen = api.optimizers.get({"class_name": optimizer, "config": {"clipnorm": 1e3}})
    model.compile(chosen, loss, ["accuracy"])
    data, labels = np.abs(numbers(4, *shape)) * 3, np.eye(2)[[0, 1, 1, 0]]
    history = model.fit(data, labels, 2, 2, verbose=0, shuffle=False).history
    path = os.path.join(folder(), "model.h5")
    model.save(path)
    names = [weight.name for weight in model.weights]
    return history, names, api.models.load_model(path, compile=False).predict(data)


def classes(api):
    api.backend.set_session(tf.Session())
    model = api.models.Sequential([api.layers.Dense(3, input_dim=2)])
    model.set_weights([numbers(2, 3), numbers(3)])
    return model.predict_classes(numbers(4, 2)), model.predict_proba(numbers(1, 2))


def prepared(api):
    image, text = api.preprocessing.image, api.preprocessing.text.Tokenizer()
    text.fit_on_texts(["to be or not to be"])
    np.random.seed(0)
    flow = image.ImageDataGenerator(rotation_range=30, shear_range=9, width_shift_range=0.3).flow(
        numbers(1, 5, 5, 3)
    )
    padded = api.preprocessing.sequence.pad_sequences(text.texts_to_sequences(["not to"]), 3)
    return next(flow), image.apply_affine_transform(numbers(5, 5, 3), tx=1), padded


def application(api):
    model = api.applications.MobileNet((32, 32, 3), 0.25, include_top=False, weights=None)
    return [layer.name for layer in model.layers[1:12]], model.count_params()


MODELS = {
    "convolution": (
        (5, 5, 2),
        lambda k: [k.Conv2D(2, 3, activation="tanh"), k.MaxPooling2D(), k.UpSampling2D()],
    ),
    "batch normalisation": ((3, 3, 2), lambda k: [k.BatchNormalization(momentum=0.5), k.PReLU()]),
    "LSTM": (
        (3, 2),
        lambda k: [
            k.Bidirectional(k.LSTM(2, return_sequences=True)),
            k.TimeDistributed(k.Dense(2)),
        ],
    ),
    "GRU": (
        (3,),
        lambda k: [k.Embedding(4, 2, mask_zero=True), k.GRU(2), k.Lambda(lambda x: x * 2)],
    ),
}
CASES = {}
for prefix, each in (("tf.keras", tf.keras), ("standalone", keras)):
    for title, about in MODELS.items():
        CASES[f"{prefix}, {title}"] = lambda api=each, about=about: fitted(api, *about)
    # Standalone Keras counts Adam's steps while it reads the count, so its runs differ on 1.15 too.
    for title in ("rmsprop", "adagrad", "adadelta", *(["adam", "nadam"] * (each is tf.keras))):
        CASES[f"{prefix}, {title}"] = lambda api=each, title=title: fitted(
            api, (2,), lambda k: [], title, "categorical_crossentropy"
        )
    for function in (classes, prepared, application):
        CASES[f"{prefix}, {function.__name__}"] = lambda api=each, function=function: function(api)
CASES["tf.keras, arguments by place"] = lambda: fitted(
    tf.keras, (4, 4, 1), lambda k: [k.Conv2D(2, 3, (1, 1), "same", None, (1, 1), "tanh")]
)
