"""Which batch a worker's job belongs to. A single `load` is a batch of its own.

Files are taken not to change during a batch, so what is learnt of a header is keyed by this
number. Timestamps would not do: Clang compares them to the second.
"""

number = 0
