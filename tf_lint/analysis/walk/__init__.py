"""The walk itself: what Python's statements and expressions do. What libraries do is in `models`."""
