"""Tells low tones from high ones, from WAV files through tf.data to a Keras classifier."""

import features
import keras
import numpy as np
import tensorflow as tf

WORDS = {"low": 60.0, "high": 250.0}


def record_clips():
    files, labels = [], []
    for label, (word, pitch) in enumerate(WORDS.items()):
        for length in (100, 128, 150):
            tone = np.sin(2 * np.pi * pitch * np.arange(length) / features.SAMPLE_RATE).astype("float32")
            files.append(f"{word}_{length}.wav")
            labels.append(label)
            tf.io.write_file(files[-1], tf.audio.encode_wav(tone[:, None], features.SAMPLE_RATE))
    return files, labels


class ClipLoader:
    def __init__(self, augment):
        self.augment = augment
        self.loaded = tf.Variable(0)

    def load(self, filename, label):
        waveform = features.pad_or_trim(features.read_wav(filename))
        waveform = features.pre_emphasis(waveform)
        waveform.set_shape([features.CLIP_SAMPLES])
        if self.augment:
            waveform = tf.roll(waveform, tf.random.uniform([], -8, 8, dtype=tf.int32), axis=0)
        spectrogram = features.log_spectrogram(waveform)
        if self.augment:
            spectrogram = features.spec_augment(spectrogram)
        self.loaded.assign_add(1)
        return spectrogram, label

    def dataset(self, files, labels):
        clips = tf.data.Dataset.from_tensor_slices((files, labels))
        clips = clips.shuffle(len(files))
        return clips.map(self.load).batch(4)


def main():
    keras.utils.set_random_seed(0)
    loader = ClipLoader(augment=True)
    train_ds = loader.dataset(*record_clips())
    model = keras.Sequential(
        [
            keras.Input((7, 17)),
            keras.layers.Lambda(lambda x: x - tf.reduce_mean(x, axis=(1, 2), keepdims=True)),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(len(WORDS), activation="softmax"),
        ]
    )
    model.compile("sgd", "sparse_categorical_crossentropy")
    print("loss:", model.fit(train_ds, epochs=2, verbose=0).history["loss"])
    print("clips loaded:", int(loader.loaded))

    @tf.function(jit_compile=True)
    def detect(spectrograms):
        probabilities = model(spectrograms, training=False)
        return tf.argmax(probabilities, axis=-1)

    for spectrograms, _ in train_ds:
        print("heard:", detect(spectrograms).numpy())


if __name__ == "__main__":
    main()
