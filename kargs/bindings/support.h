#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stddef.h>

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif
#endif

/* Shared by all headers that kargs generates. */
#ifndef KARGS_SUPPORT_1
#define KARGS_SUPPORT_1

#ifdef __cplusplus
#define KARGS_ASSERT(fact) static_assert(fact, #fact)
#define KARGS_ALIGNOF(type) alignof(type)
#else
#define KARGS_ASSERT(fact) _Static_assert(fact, #fact)
#define KARGS_ALIGNOF(type) _Alignof(type)
#endif
#ifdef _MSC_VER
#define KARGS_ALIGNED(bytes) __declspec(align(bytes))
#else
#define KARGS_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

/* The argument that the driver refused. */
typedef struct kargs_failure {
    const char *kernel;
    const char *argument;
    cl_uint index;
} kargs_failure;

typedef struct kargs_argument {
    const char *name;
    size_t size;
    const void *value;
} kargs_argument;

static inline cl_int kargs_set(cl_kernel kernel, const char *name, const kargs_argument *arguments,
                               cl_uint count, kargs_failure *failure)
{
    for (cl_uint index = 0; index < count; index++) {
        cl_int error = clSetKernelArg(kernel, index, arguments[index].size, arguments[index].value);
        if (error != CL_SUCCESS) {
            if (failure) {
                failure->kernel = name;
                failure->argument = arguments[index].name;
                failure->index = index;
            }
            return error;
        }
    }
    return CL_SUCCESS;
}

#endif /* KARGS_SUPPORT_1 */
