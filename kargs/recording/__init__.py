"""Keeping the OpenCL programs that a running command builds.

running, layer      start the command, with layer.c in its OpenCL loader
listener, calls     receive each build, compile and link from the layer
programs            copies a call's program, with options, profile, includes and relocation
driver_macros       asks the driver for the macros that a program needs
builds              collects those programs
layout, names       turn them into files, which folder saves
stale               marks a recording that a later run did not replace
"""
