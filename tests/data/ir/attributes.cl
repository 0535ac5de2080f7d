// What changes a parameter or a kernel in IR, and nothing that a host sees.
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable
#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
typedef global float *__attribute__((align_value(8 * sizeof(int)))) aligned;
typedef aligned realigned;
typedef float __attribute__((aligned(16))) roomy;
kernel void promises(global float *__attribute__((align_value(64))) a, aligned b, realigned c,
                     global int *d __attribute__((nonnull)), global int *_Nonnull e,
                     global int *__restrict f __attribute__((noescape, nonnull)),
                     global void *__attribute__((align_value(2))) g,
                     global int *__attribute__((align_value(2))) h) {}
#ifndef __cplusplus
kernel void arrays(global int a[static 4], global int b[static 0], local int c[static 0],
                   global float3 d[const static 2][3], global roomy *e, global int f[4],
                   global int g[restrict static 2] __attribute__((noescape))) {}
#endif
__attribute__((nonnull(1))) kernel void inherits(global int *, global int *b __attribute__((nonnull)), global int *c);
kernel void inherits(global int *a, global int *b, global int *c) {}
__attribute__((nonnull)) kernel void all(global int *a, int b, local int *c, image2d_t d) {}
__attribute__((nonnull(2), nonnull(3))) kernel void some(global int *a, global int *b, global int *c) {}
__attribute__((weak)) kernel void weak(global int *a __attribute__((nonnull)), global int *b) {}
__attribute__((visibility("hidden"))) kernel void hidden() {}
__attribute__((visibility("default"))) kernel void visible() {}

typedef union __attribute__((transparent_union)) { global int *a; global float *b; } either;
typedef union { short a; ushort b; } small __attribute__((transparent_union));
kernel void transparent(either a, small b) {}

typedef struct { _Complex float c; } complex_one;
typedef struct { long double d; long long l; _BitInt(7) b; _BitInt(70) c; } wide;
kernel void foreign(_Complex float a, unsigned long long b, _BitInt(7) c, unsigned _BitInt(40) d,
                    complex_one e, long double f, wide g) {}

typedef struct {} nothing;
typedef struct { float3 f; } one_vector;
typedef struct { struct { short s[1]; } inner[1]; } nested;
typedef struct { nothing n; int i; } after_nothing;
typedef struct { global int *p; } one_pointer;
typedef struct { local int *p; } one_local;
typedef struct __attribute__((aligned(8))) { int i; } padded;
typedef struct { int bits : 3; } one_bit_field;
typedef union { int i; } one_choice;
typedef struct { enum { A } e; } one_enum;
kernel void single(nothing a, one_vector b, nested c, after_nothing d, one_pointer e, one_local f,
                   padded g, one_bit_field h, one_choice i, one_enum j, atomic_float k) {}

#ifdef __AMDGCN__
__attribute__((amdgpu_flat_work_group_size(2 * 16, 64), amdgpu_waves_per_eu(2), amdgpu_num_sgpr(32),
               amdgpu_num_vgpr(8 * 8), amdgpu_max_num_work_groups(4, 2)))
kernel void limited() {}
__attribute__((amdgpu_flat_work_group_size(0, 1 - 1), amdgpu_waves_per_eu(2, 4), amdgpu_num_sgpr(0)))
kernel void unlimited() {}
#endif

#ifdef __cplusplus
class closed { int a; char b; };
struct derived : closed { char c; };
struct deeper : derived { short d; };
struct holder { closed held[2]; char c; };
struct on_nothing : nothing { int a; char b; };
struct only_on_nothing : nothing { int a; };
struct defaulted { defaulted() = default; int a; char b; };
struct built { built(int) {} int a; char b; };
struct initialized { int a = 1; char b; };
struct refers { global int &r; char c; };
struct plain { int a; char b; int twice() { return 2 * a; } };
struct on_plain : plain { char c; };
template <class T> class box { T held; char c; public: struct lid { T t; char c; }; };
kernel void classes(closed a, derived b, deeper c, holder d, on_nothing e, only_on_nothing f,
                    defaulted g, built h, initialized i, refers j, on_plain k, box<long> l,
                    box<int>::lid m, wchar_t n, char16_t o) {}
kernel void references(global int &a, global derived &b, local float4 &__restrict c,
                       global int *d [[gnu::nonnull]]) {}
#endif
