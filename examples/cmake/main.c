/* Moves one particle. Run it from this folder, where the driver finds the kernel's source. */
#include "advance_bindings.h"

#include <stdio.h>
#include <stdlib.h>

static void check(cl_int error, const char *what)
{
    if (error != CL_SUCCESS) {
        fprintf(stderr, "%s: OpenCL error %d\n", what, error);
        exit(1);
    }
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    check(clGetPlatformIDs(1, &platform, NULL), "platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
    check(error, "queue");

    const char *source = "#include \"advance.cl\"";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    check(clBuildProgram(program, 1, &device, "-I .", NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, "advance", &error);
    check(error, "kernel");

    particle one = {.kind = 'e', .position = {{1, 0, 0}}, .velocity = {{2, 4, 6}}};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof one, &one, &error);
    check(error, "buffer");

    kargs_failure failure = {0};
    error = advance_set_args(kernel, buffer, 0.5f, &failure);
    check(error, failure.argument);

    size_t count = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof one, &one, 0, NULL, NULL), "read");
    printf("a particle of %zu bytes is at %g, %g, %g\n", sizeof one, one.position.s[0],
           one.position.s[1], one.position.s[2]);
    return 0;
}
