"""The abstract interpreter: it traces code as TensorFlow would, without running it."""
