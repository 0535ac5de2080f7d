// An array decays to a pointer, and the base type spells a vector out.
//
// RUN: kargs emit-ir %s | %FileCheck %s
// RUN: %if clang %{ %clang %s | %FileCheck %s %}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void rows(global char16 open[], constant half3 sized[8], local volatile uint2 alone[restrict],
                 global const float4 grid[2][3]) {}
// CHECK: spir_kernel void @rows(
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]]
// CHECK-SAME: !kernel_arg_type ![[TYPES:[0-9]+]] !kernel_arg_base_type ![[BASES:[0-9]+]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS:[0-9]+]]

// CHECK: ![[SPACES]] = !{i32 1, i32 2, i32 3, i32 1}
// CHECK: ![[TYPES]] = !{!"char16*", !"half3*", !"uint2*", !"const __global float4[3]*"}
// CHECK: ![[BASES]] = !{!"char __attribute__((ext_vector_type(16)))*", !"half __attribute__((ext_vector_type(3)))*", !"uint __attribute__((ext_vector_type(2)))*", !"float[3] __attribute__((ext_vector_type(4)))*"}
// CHECK: ![[QUALS]] = !{!"", !"const", !"restrict volatile", !"const"}
