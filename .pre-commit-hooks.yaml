- id: kargs-check
  name: kargs check
  description: Find OpenCL build and launch failures without a device
  entry: kargs check
  language: python
  files: \.(cl|clcpp|ocl|opencl|program_test)$
  require_serial: true  # it uses every core itself

- id: kargs-host
  name: kargs check --host
  description: "Hold C and C++ code to its kernels. Give it `args: [KERNELS, --host, SOURCES]`"
  entry: kargs check
  language: python
  files: (?i)\.(cl|clcpp|ocl|opencl|c|cc|cpp|cxx|h|hh|hpp|hxx)$
  pass_filenames: false  # A call and its kernel are rarely changed together.

- id: kargs-diff
  name: kargs diff
  description: "Fail when a change breaks host code. Give it `args: [--against, HEAD, FOLDER]`"
  entry: kargs diff
  language: python
  pass_filenames: false
  always_run: true
