// The combinations that OpenCL forbids are errors, and nothing is written.
//
// RUN: not kargs emit-ir %s -DT=int 2>&1 | %FileCheck %s
// RUN: not kargs emit-ir %s -DT=half 2>&1 | %FileCheck %s

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void a(global T value) {}
// CHECK: refused.cl:8:{{[0-9]+}}: error: parameter may not be qualified with an address space
kernel void b(constant T value) {}
// CHECK: refused.cl:10:{{[0-9]+}}: error: parameter may not be qualified with an address space
kernel void c(local T value) {}
// CHECK: refused.cl:12:{{[0-9]+}}: error: parameter may not be qualified with an address space
kernel void d(restrict T value) {}
// CHECK: refused.cl:14:{{[0-9]+}}: error: restrict requires a pointer
kernel void e(global restrict T *pointer) {}
// CHECK: refused.cl:16:{{[0-9]+}}: error: restrict requires a pointer
kernel void f(private T *pointer) {}
// CHECK: refused.cl:18:{{[0-9]+}}: error: pointer arguments to kernel functions must reside in
kernel void g(global T *global pointer) {}
// CHECK: refused.cl:20:{{[0-9]+}}: error: parameter may not be qualified with an address space
// CHECK-NOT: spir_kernel
