"""Reading files: finding, decoding, parsing and positions."""
