// Images and pipes are global and read_only by default; samplers and queues are private.
//
// RUN: kargs emit-ir %s -cl-std=CL2.0 | %FileCheck %s
// RUN: %if clang %{ %clang %s -cl-std=CL2.0 | %FileCheck %s %}

kernel void handles(image3d_t in, read_write image1d_array_t both, write_only pipe uint out,
                    sampler_t sampler, queue_t queue) {}
// CHECK: spir_kernel void @handles(target("spirv.Image", void, 2, 0, 0, 0, 0, 0, 0)
// CHECK-SAME: target("spirv.Image", void, 0, 0, 1, 0, 0, 0, 2)
// CHECK-SAME: target("spirv.Pipe", 1)
// CHECK-SAME: target("spirv.Sampler")
// CHECK-SAME: target("spirv.Queue")

// CHECK: !{i32 1, i32 1, i32 1, i32 0, i32 0}
// CHECK-NEXT: !{!"read_only", !"read_write", !"write_only", !"none", !"none"}
// CHECK-NEXT: !{!"image3d_t", !"image1d_array_t", !"uint", !"sampler_t", !"queue_t"}
// CHECK-NEXT: !{!"", !"", !"pipe", !"", !""}
