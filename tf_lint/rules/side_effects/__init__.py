"""TF1xx: Python that runs once, while tracing, though it was meant to run on every call."""
