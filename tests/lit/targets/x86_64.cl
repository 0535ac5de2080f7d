// RUN: kargs emit-ir %s -triple x86_64-unknown-linux-gnu -O0 -emit-llvm -o - | %FileCheck %s
// RUN: %if clang %{ %clang -target x86_64-unknown-linux-gnu -nogpulib -fno-discard-value-names %s | %FileCheck %s %}

// CHECK: target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-
// CHECK: target triple = "x86_64-unknown-linux-gnu"
typedef struct { int a, b; } pair;
typedef struct { float f; } one;

kernel void pointers(global float8 *g, constant short *c, local int *restrict l) {}
// CHECK: define dso_local spir_kernel void @pointers(ptr noundef align 32 %g, ptr noundef align 2 %c, ptr noalias noundef align 4 %l)
// CHECK-SAME: !kernel_arg_addr_space ![[SPACES:[0-9]+]]

kernel void values(char c, pair p, one o) {}
// CHECK: void @values(i8 noundef signext %c, ptr noundef byval(%struct.pair) align 4 %p, ptr noundef byval(%struct.one) align 4 %o)

kernel void handles(write_only image2d_t i, sampler_t s) {}
// CHECK: void @handles(ptr %i, ptr %s)

// CHECK: ![[SPACES]] = !{i32 1, i32 2, i32 3}
