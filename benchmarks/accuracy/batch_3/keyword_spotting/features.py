import numpy as np
import tensorflow as tf

SAMPLE_RATE = 800
CLIP_SAMPLES = 128
FRAME = 32


def read_wav(filename):
    audio, rate = tf.audio.decode_wav(tf.io.read_file(filename), desired_channels=1)
    tf.debugging.assert_equal(rate, SAMPLE_RATE, message="unexpected sample rate")
    return tf.squeeze(audio, axis=-1)


def pad_or_trim(waveform):
    length = tf.shape(waveform)[0]
    if length < CLIP_SAMPLES:
        clip = tf.pad(waveform, [[0, CLIP_SAMPLES - length]])
    else:
        clip = waveform[:CLIP_SAMPLES]
    return tf.ensure_shape(clip, [CLIP_SAMPLES])


@tf.py_function(Tout=tf.float32)
def pre_emphasis(waveform):
    samples = waveform.numpy()
    return np.append(samples[0], samples[1:] - 0.97 * samples[:-1]).astype(np.float32)


def log_spectrogram(waveform):
    window = np.hanning(FRAME).astype(np.float32)
    frames = tf.signal.frame(waveform, FRAME, FRAME // 2) * window
    return tf.math.log(tf.abs(tf.signal.rfft(frames)) + 1e-3)


def spec_augment(spectrogram):
    frames = spectrogram.shape[0]
    start = tf.random.uniform([], 0, frames, dtype=tf.int32)
    keep = tf.cast(tf.range(frames) != start, tf.float32)
    return spectrogram * keep[:, None]
