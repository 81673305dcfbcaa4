"""Times functions eagerly, as a graph and under XLA, in the process that built their state."""
