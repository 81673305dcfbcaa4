"""TF3xx: branches, loops and recursion in graph code."""
