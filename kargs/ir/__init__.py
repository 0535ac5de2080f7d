"""The parts of `kargs.emit`: LLVM's spelling, and the types that Clang lowers to."""
