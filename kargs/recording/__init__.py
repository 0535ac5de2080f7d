"""Keeping the OpenCL programs that a running command builds.

command -> layer.c -> listener -> calls -> programs (options, headers, profile) -> layout -> folder
"""
