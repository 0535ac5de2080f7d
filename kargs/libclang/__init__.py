"""libclang behind typed functions. Only workers load it.

Cursors, types and locations are libclang's own small structures (see `handles`). They are valid
only while the `Unit` that they came from is alive and has not been parsed again.

The wheel's `clang.cindex` is not used. Importing it would add a tenth to a short run, its classes
triple the cost of a call, and it raises on text that is not UTF-8.
"""
