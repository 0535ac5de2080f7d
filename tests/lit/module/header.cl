// RUN: kargs emit-ir %s | %FileCheck %s --check-prefixes=CHECK,WIDE,NAMES
// RUN: kargs emit-ir %s --target=spir -cl-std=CL2.0 --no-arg-names | %FileCheck %s --check-prefixes=CHECK,NARROW,BARE

// CHECK: bodies are not compiled
// WIDE: target datalayout = "e-i64:64-
// WIDE-NEXT: target triple = "spir64"
// NARROW: target datalayout = "e-p:32:32-i64:64-
// NARROW-NEXT: target triple = "spir"

__attribute__((reqd_work_group_size(4 * 2, sizeof(int), 1), vec_type_hint(short8)))
kernel void tiled(int count) {}
// CHECK: !kernel_arg_type_qual !{{[0-9]+}}
// NAMES-SAME: !kernel_arg_name
// BARE-NOT: !kernel_arg_name
// CHECK-SAME: !vec_type_hint ![[HINT:[0-9]+]] !reqd_work_group_size ![[SIZE:[0-9]+]]

// CHECK: !opencl.ocl.version = !{![[VERSION:[0-9]+]]}
// WIDE: ![[VERSION]] = !{i32 1, i32 2}
// NARROW: ![[VERSION]] = !{i32 2, i32 0}
// CHECK: ![[HINT]] = !{<8 x i16> poison, i32 1}
// CHECK: ![[SIZE]] = !{i32 8, i32 4, i32 1}
