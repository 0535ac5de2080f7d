"""What function bodies show: calls, local and constant variables, and the use of each argument.

`graph` walks the functions that kernels reach. `usage` follows pointers through them, if asked.
"""
