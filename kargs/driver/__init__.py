"""Holding a real OpenCL driver to our answers, and running piglit's tests on it.

Only `opencl` and `values` need the `driver` extra, and only workers import them.
"""
