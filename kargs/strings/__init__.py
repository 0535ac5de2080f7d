"""The OpenCL sources that a Python, C or C++ file holds in its strings. The file is never run.

1. `device_code` sets aside a `.c` or `.h` file that is OpenCL source itself.
2. `python` or `c_statements` reduces the file to the `statements` that make strings.
3. `flow` follows those to whole strings, and `recognition` says which are kernel source.
4. `search` gives each its name and its positions in the `host_files`.
5. After the parse, `relocation` moves what was found to those positions.
"""
