"""The OpenCL sources that a Python, C or C++ file holds in its strings. The file is never run.

`python` and `c_statements` reduce a file to the `statements` that make strings. `flow` follows
those to whole strings, `recognition` says which of them are kernel source, and `search` gives each
its name and its positions. `relocation` moves a parsed program to those positions.
"""
