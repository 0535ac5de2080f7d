"""Keeping the OpenCL programs that a running command builds.

running, layer      start the command, with layer.c in its OpenCL loader
listener, calls     receive each build, compile and link from the layer
programs            copies a call's program, with options, profile, includes and relocation
driver_macros       asks the driver for the macros that a program needs
builds              collects those programs
layout, names       turn them into files, which folder saves
marks               tells other commands what a recording is, and whether it is out of date
"""
