"""TF4xx: needless tracing, and arguments or results that a `tf.function` refuses."""
