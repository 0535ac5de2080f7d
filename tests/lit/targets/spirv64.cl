// RUN: kargs emit-ir %s -triple spirv64 -O0 -emit-llvm -o - | %FileCheck %s
// RUN: %if clang %{ %clang -target spirv64 -nogpulib -fno-discard-value-names %s | %FileCheck %s %}

// CHECK: target datalayout = "e-i64:64-
// CHECK: target triple = "spirv64"
typedef struct { int a, b; } pair;
typedef struct { float f; } one;

kernel void pointers(global float8 *g, constant short *c, local int *restrict l) {}
// CHECK: define spir_kernel void @pointers(ptr addrspace(1) noundef align 32 %g, ptr addrspace(2) noundef align 2 %c, ptr addrspace(3) noalias noundef align 4 %l)
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]]

kernel void values(char c, pair p, one o) {}
// CHECK: void @values(i8 noundef signext %c, ptr noundef byval(%struct.pair) align 4 %p, ptr noundef byval(%struct.one) align 4 %o)

kernel void handles(write_only image2d_t i, sampler_t s) {}
// CHECK: void @handles(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %i, target("spirv.Sampler") %s)

// CHECK: ![[SPACES]] = !{i32 1, i32 2, i32 3}
