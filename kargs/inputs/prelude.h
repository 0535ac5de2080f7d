// Read before a source, to show it what options alone cannot. device_options.py sets the switches.

// Clang declares the common built-ins on demand, and only while their feature's macro is defined.
// The full header has the vendors' too, and its declarations outlast the macros.
#ifdef __kargs_full_header
#ifndef cl_khr_depth_images
#define __kargs_hide_cl_khr_depth_images
#endif
#include <opencl-c.h>
#undef __conv
#undef __purefn
#endif

// A compiler may have these features, and still not define their macros.
#ifdef __kargs_hide_cl_khr_depth_images
#undef cl_khr_depth_images
#endif
#ifdef __kargs_hide___opencl_c_atomic_order_acq_rel
#undef __opencl_c_atomic_order_acq_rel
#endif
#ifdef __kargs_hide___opencl_c_atomic_order_seq_cst
#undef __opencl_c_atomic_order_seq_cst
#endif
#ifdef __kargs_hide___opencl_c_atomic_scope_all_devices
#undef __opencl_c_atomic_scope_all_devices
#endif
#ifdef __kargs_hide___opencl_c_atomic_scope_device
#undef __opencl_c_atomic_scope_device
#endif
#ifdef __kargs_hide___opencl_c_device_enqueue
#undef __opencl_c_device_enqueue
#endif
#ifdef __kargs_hide___opencl_c_generic_address_space
#undef __opencl_c_generic_address_space
#endif
#ifdef __kargs_hide___opencl_c_images
#undef __opencl_c_images
#endif
#ifdef __kargs_hide___opencl_c_pipes
#undef __opencl_c_pipes
#endif
#ifdef __kargs_hide___opencl_c_program_scope_global_variables
#undef __opencl_c_program_scope_global_variables
#endif
#ifdef __kargs_hide___opencl_c_read_write_images
#undef __opencl_c_read_write_images
#endif
#ifdef __kargs_hide___opencl_c_work_group_collective_functions
#undef __opencl_c_work_group_collective_functions
#endif

// NVIDIA's compiler has the half types and their operators, but no macro and no built-ins for them.
#ifdef __kargs_half_vectors
typedef half half2 __attribute__((ext_vector_type(2)));
typedef half half3 __attribute__((ext_vector_type(3)));
typedef half half4 __attribute__((ext_vector_type(4)));
typedef half half8 __attribute__((ext_vector_type(8)));
typedef half half16 __attribute__((ext_vector_type(16)));
// Clang's macros would take a half too.
#undef as_short
#undef as_ushort
#define __kargs_as(from) \
    short __attribute__((overloadable)) as_short(from); \
    ushort __attribute__((overloadable)) as_ushort(from);
__kargs_as(short) __kargs_as(ushort) __kargs_as(char2) __kargs_as(uchar2)
#endif

// Clang has no switch for 64-bit integers, but it can warn wherever a macro is expanded.
#ifdef __kargs_no_int64
#define __kargs_int64
#pragma clang deprecated(__kargs_int64)
#define long __kargs_int64 long
#define long2 __kargs_int64 long2
#define long3 __kargs_int64 long3
#define long4 __kargs_int64 long4
#define long8 __kargs_int64 long8
#define long16 __kargs_int64 long16
#define ulong __kargs_int64 ulong
#define ulong2 __kargs_int64 ulong2
#define ulong3 __kargs_int64 ulong3
#define ulong4 __kargs_int64 ulong4
#define ulong8 __kargs_int64 ulong8
#define ulong16 __kargs_int64 ulong16
#define convert_long __kargs_int64 convert_long
#define convert_ulong __kargs_int64 convert_ulong
#endif
