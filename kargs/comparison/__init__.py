"""`kargs diff`: what would break host code that was written for older programs.

Kernels are paired once, in `partners`. Then `kernels` and `records` each see one pair.
"""
