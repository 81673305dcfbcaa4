"""TF6xx: XLA, and the options of `tf.function`."""
