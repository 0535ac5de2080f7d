// The two places where Clang's metadata contradicts its own code, and kargs follows the code.
//
// RUN: kargs emit-ir %s -cl-std=CLC++2021 | %FileCheck %s --check-prefixes=CHECK,KARGS
// RUN: %if clang %{ %clang %s -cl-std=CLC++2021 | %FileCheck %s --check-prefixes=CHECK,CLANG %}

typedef write_only image2d_t canvas;
typedef canvas canvas_again;
kernel void both(canvas_again image, global int &total) {}
// CHECK: spir_kernel void @both(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %{{[a-z0-9]+}}, ptr addrspace(1)
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]] !kernel_arg_access_qual ![[ACCESS:[0-9]+]]

// KARGS: ![[SPACES]] = !{i32 1, i32 1}
// KARGS: ![[ACCESS]] = !{!"write_only", !"none"}
// CLANG: ![[SPACES]] = !{i32 1, i32 0}
// CLANG: ![[ACCESS]] = !{!"read_only", !"none"}
