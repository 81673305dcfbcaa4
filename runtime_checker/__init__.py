"""Runs programs on real TensorFlow to confirm findings and to benchmark them."""
