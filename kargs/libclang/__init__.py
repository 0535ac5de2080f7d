"""libclang behind typed functions. Only workers load it."""
