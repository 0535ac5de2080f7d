"""Keeping the OpenCL programs that a running command builds.

running, layer      start the command, with layer.c in its OpenCL loader
listener, calls     receive each build, compile and link from the layer
programs            copies a call's program, with options, profile, includes and relocation
builds              collects those programs
layout, names       turn them into files, which folder saves
"""
