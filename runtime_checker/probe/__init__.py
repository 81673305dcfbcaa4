"""The part that enters the user's process.

That may be another virtualenv, so this needs only the standard library and TensorFlow, and runs on
Python 3.9, the oldest that TensorFlow 2.15 supports.
"""
