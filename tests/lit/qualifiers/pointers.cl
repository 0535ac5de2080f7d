// Every address space, with const and volatile on the pointee, and const, volatile and
// restrict on the pointer.
//
// RUN: kargs emit-ir %s -DS=global -DT=int | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=1 -DT=int
// RUN: %if clang %{ %clang %s -DS=global -DT=int | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=1 -DT=int %}
// RUN: kargs emit-ir %s -DS=constant -DT=int | %FileCheck %s --check-prefixes=CHECK,CONST -DN=2 -DT=int
// RUN: %if clang %{ %clang %s -DS=constant -DT=int | %FileCheck %s --check-prefixes=CHECK,CONST -DN=2 -DT=int %}
// RUN: kargs emit-ir %s -DS=local -DT=int | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=3 -DT=int
// RUN: %if clang %{ %clang %s -DS=local -DT=int | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=3 -DT=int %}
// RUN: kargs emit-ir %s -DS=global -DT=half | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=1 -DT=half
// RUN: %if clang %{ %clang %s -DS=global -DT=half | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=1 -DT=half %}
// RUN: kargs emit-ir %s -DS=constant -DT=half | %FileCheck %s --check-prefixes=CHECK,CONST -DN=2 -DT=half
// RUN: %if clang %{ %clang %s -DS=constant -DT=half | %FileCheck %s --check-prefixes=CHECK,CONST -DN=2 -DT=half %}
// RUN: kargs emit-ir %s -DS=local -DT=half | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=3 -DT=half
// RUN: %if clang %{ %clang %s -DS=local -DT=half | %FileCheck %s --check-prefixes=CHECK,PLAIN -DN=3 -DT=half %}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define POINTEES(OWN) S T *OWN a, S const T *OWN b, S volatile T *OWN c, S const volatile T *OWN d

kernel void plain_pointer(POINTEES()) {}
// CHECK: spir_kernel void @plain_pointer(ptr addrspace([[N]]) noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]] !kernel_arg_access_qual ![[ACCESS:[0-9]+]]
// CHECK-SAME: !kernel_arg_type ![[TYPES:[0-9]+]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS:[0-9]+]] !kernel_arg_name

kernel void volatile_pointer(POINTEES(volatile)) {}
// CHECK: spir_kernel void @volatile_pointer(ptr addrspace([[N]]) noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS]] !kernel_arg_name

kernel void const_pointer(POINTEES(const)) {}
// CHECK: spir_kernel void @const_pointer(ptr addrspace([[N]]) noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS]] !kernel_arg_name

kernel void const_volatile_pointer(POINTEES(const volatile)) {}
// CHECK: spir_kernel void @const_volatile_pointer(ptr addrspace([[N]]) noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS]] !kernel_arg_name

kernel void restrict_pointer(POINTEES(restrict)) {}
// CHECK: spir_kernel void @restrict_pointer(ptr addrspace([[N]]) noalias noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[RESTRICT:[0-9]+]] !kernel_arg_name

kernel void volatile_restrict_pointer(POINTEES(volatile restrict)) {}
// CHECK: spir_kernel void @volatile_restrict_pointer(ptr addrspace([[N]]) noalias noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[RESTRICT]] !kernel_arg_name

kernel void const_restrict_pointer(POINTEES(const restrict)) {}
// CHECK: spir_kernel void @const_restrict_pointer(ptr addrspace([[N]]) noalias noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[RESTRICT]] !kernel_arg_name

kernel void const_volatile_restrict_pointer(POINTEES(const volatile restrict)) {}
// CHECK: spir_kernel void @const_volatile_restrict_pointer(ptr addrspace([[N]]) noalias noundef
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES]] !kernel_arg_access_qual ![[ACCESS]]
// CHECK-SAME: !kernel_arg_type ![[TYPES]] !kernel_arg_base_type ![[TYPES]]
// CHECK-SAME: !kernel_arg_type_qual ![[RESTRICT]] !kernel_arg_name

// CHECK: ![[SPACES]] = !{i32 [[N]], i32 [[N]], i32 [[N]], i32 [[N]]}
// CHECK: ![[ACCESS]] = !{!"none", !"none", !"none", !"none"}
// CHECK: ![[TYPES]] = !{!"[[T]]*", !"[[T]]*", !"[[T]]*", !"[[T]]*"}
// PLAIN: ![[QUALS]] = !{!"", !"const", !"volatile", !"const volatile"}
// CONST: ![[QUALS]] = !{!"const", !"const", !"const volatile", !"const volatile"}
// PLAIN: ![[RESTRICT]] = !{!"restrict", !"restrict const", !"restrict volatile", !"restrict const volatile"}
// CONST: ![[RESTRICT]] = !{!"restrict const", !"restrict const", !"restrict const volatile", !"restrict const volatile"}
