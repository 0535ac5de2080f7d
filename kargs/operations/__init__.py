"""One function for each command, which the command line and the API both call.

An operation finds its inputs through a `Batch`, and joins the readers, analyses and writers of the
layer below. It prints nothing: what it has to say goes into a `Findings`.
"""
