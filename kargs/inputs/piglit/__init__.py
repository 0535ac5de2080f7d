"""Piglit's program tests: a `/*! [config] ... [test] ... !*/` header, or a .program_test file.

`config` reads only what a build needs, and `tests` reads the rest. Both raise `BuildError`.
"""
