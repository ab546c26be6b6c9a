"""Keras: a convolutional network learns which way noisy stripes run. Prints each epoch's loss, then a test loss."""

import keras
import numpy as np
from keras import layers

COUNT, SIDE, CLASSES = 2048, 28, 8

random = np.random.default_rng(0)
labels = random.integers(CLASSES, size=COUNT)
angles = (labels * np.pi / CLASSES)[:, None, None, None]
rows, columns = np.mgrid[:SIDE, :SIDE][..., None]
stripes = np.sin(rows * np.cos(angles) + columns * np.sin(angles))
images = (stripes + 3 * random.standard_normal(stripes.shape)).astype(np.float32)

keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((SIDE, SIDE, 1)),
        layers.Conv2D(16, 3),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.MaxPooling2D(),
        layers.Conv2D(32, 3, activation="relu"),
        layers.GlobalAveragePooling2D(),
        layers.Dropout(0.1),
        layers.Dense(CLASSES, activation="softmax"),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(images[256:], labels[256:], batch_size=64, epochs=4, verbose=0)
print(*history.history["loss"], model.evaluate(images[:256], labels[:256], verbose=0)[0])
