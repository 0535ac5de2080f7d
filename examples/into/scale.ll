target triple = "spir64"

; Written by a front end that knows nothing of OpenCL's metadata.
define spir_kernel void @scale(ptr addrspace(1) %data, float %by) {
  store float %by, ptr addrspace(1) %data
  ret void
}
