"""Finds what a graph froze. A graph is right only if tracing it again would give the same graph.

`recording` notes the Python state that each trace used, as `reads` finds it, and `watching` reads it again
before the graph's runs. After the program, `retracing` traces again with that state put back, and `findings`
says what differs and why. The live notebook builds on `recording` too, and judges a change by its cells.
"""
