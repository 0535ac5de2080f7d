"""The stages of `kargs.parse`: everything that touches libclang. Loaded only in workers."""
