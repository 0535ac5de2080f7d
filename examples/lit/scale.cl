// RUN: kargs emit-ir %s -DREAL=float | filecheck %s

kernel void scale(global REAL *restrict data, REAL by) { data[get_global_id(0)] *= by; }
// CHECK: spir_kernel void @scale(
// CHECK-SAME: !kernel_arg_type ![[TYPES:[0-9]+]]
// CHECK-SAME: !kernel_arg_type_qual ![[QUALS:[0-9]+]]
// CHECK: ![[TYPES]] = !{!"float*", !"float"}
// CHECK: ![[QUALS]] = !{!"restrict", !""}
