"""Where a driver's compiler and Clang 22 part: what each refuses, and which names each knows."""
