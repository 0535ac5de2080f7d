// A value is private and has no qualifiers, however it is declared.
//
// RUN: kargs emit-ir %s -DT=int | %FileCheck %s -DT=int
// RUN: kargs emit-ir %s -DT=half | %FileCheck %s -DT=half
// RUN: %if clang %{ %clang %s -DT=int | %FileCheck %s -DT=int %}
// RUN: %if clang %{ %clang %s -DT=half | %FileCheck %s -DT=half %}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void implicit(T a, const T b, volatile T c, const volatile T d) {}
// CHECK: spir_kernel void @implicit(
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]]
// CHECK-SAME: !kernel_arg_type ![[TYPES:[0-9]+]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS:[0-9]+]]

kernel void spelled(private T a, private const T b, private volatile T c, private const volatile T d) {}
// CHECK: spir_kernel void @spelled(
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS]] !kernel_arg_name

// CHECK: ![[SPACES]] = !{i32 0, i32 0, i32 0, i32 0}
// CHECK: ![[TYPES]] = !{!"[[T]]", !"[[T]]", !"[[T]]", !"[[T]]"}
// CHECK: ![[QUALS]] = !{!"", !"", !"", !""}
