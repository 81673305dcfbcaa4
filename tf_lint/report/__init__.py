"""One renderer for each output format. Each takes sorted findings and returns text."""
