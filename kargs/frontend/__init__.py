"""The stages of `kargs.parse`, which reads OpenCL source through libclang in a worker."""
