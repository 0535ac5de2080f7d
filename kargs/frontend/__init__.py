"""The stages of `kargs.parse`, which reads OpenCL source through libclang in a worker.

parsed, includes                        run one parse, and map its positions to the user's files
tripwires, preamble, precompiled        make the two shortcuts safe and quick
entry_points, kernels                   find the kernels, and put each together
arguments, attributes                   read signatures, with probes and hidden_names
layouts, declared_types, branches       read types and records
codegen, record_codegen                 read what only LLVM IR needs
reporting, body_errors                  turn Clang's diagnostics into ours
hints, unknown_names                    guess at an error's cause
walk/                                   reads function bodies
"""
