"""Host code in C or C++, to the records of `kargs.calls`.

Each file is parsed and lowered to the small language of `code` by itself (`reading`). Then all
the files are run together on what is known before run time (`linking`).
"""
