// RUN: kargs emit-ir %s -triple amdgcn-amd-amdhsa -O0 -emit-llvm -o - | %FileCheck %s
// RUN: %if clang %{ %clang -target amdgcn-amd-amdhsa -nogpulib -fno-discard-value-names %s | %FileCheck %s %}

// CHECK: target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-
// CHECK: target triple = "amdgcn-amd-amdhsa"
typedef struct { int a, b; } pair;
typedef struct { float f; } one;

kernel void pointers(global float8 *g, constant short *c, local int *restrict l) {}
// CHECK: define protected amdgpu_kernel void @pointers(ptr addrspace(1) noundef align 32 %g, ptr addrspace(4) noundef align 2 %c, ptr addrspace(3) noalias noundef align 4 %l)
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]]

kernel void values(char c, pair p, one o) {}
// CHECK: void @values(i8 noundef %c, ptr addrspace(4) noundef byref(%struct.pair) align 4 %0, float %o.coerce)

kernel void handles(write_only image2d_t i, sampler_t s) {}
// CHECK: void @handles(ptr addrspace(4) %i, ptr addrspace(4) %s)

// CHECK: ![[SPACES]] = !{i32 1, i32 2, i32 3}
