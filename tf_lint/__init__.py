"""Finds the mistakes that `tf.function` hides, without running anything."""

__version__ = "0.1.0"
