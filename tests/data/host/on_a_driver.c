/* Makes each call on a real driver, and prints its line with the error that it gave. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#define SHOW(status) printf("%d %d\n", __LINE__, status)

static const char *source =
    "typedef struct { int n; float3 v; } Pair;\n"
    "kernel void k(global int *out, int n, local int *scratch, Pair pair) { *out = n; }\n"
    "__attribute__((reqd_work_group_size(4, 1, 1))) kernel void tiled(int n) {}\n";

static cl_command_queue queue;
static cl_int launch(cl_kernel k, size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(queue, k, 1, NULL, &global, &local, 0, NULL, NULL);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status, n = 7, read = 0;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-cl-std=CL1.2", NULL, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof n, NULL, NULL);
    cl_kernel k = clCreateKernel(program, "k", NULL), unset = clCreateKernel(program, "k", NULL);
    cl_kernel tiled = clCreateKernel(program, "tiled", NULL);
    struct { cl_int n; cl_float3 v; } pair = {0};
    double wide = 7;
    float real = 7;

    SHOW((clCreateKernel(program, "kk", &status), status));
    SHOW(clSetKernelArg(k, 4, sizeof n, &n));
    SHOW(clSetKernelArg(k, 1, sizeof wide, &wide));
    SHOW(clSetKernelArg(k, 1, sizeof out, &out));
    SHOW(clSetKernelArg(k, 1, sizeof n, NULL));
    SHOW(clSetKernelArg(k, 0, sizeof n, &n));
    SHOW(clSetKernelArg(k, 2, sizeof n, &n));
    SHOW(clSetKernelArg(k, 2, 0, NULL));
    SHOW(clSetKernelArg(k, 0, sizeof out, &out));
    SHOW(clSetKernelArg(k, 1, sizeof n, &n));
    SHOW(clSetKernelArg(k, 2, 16, NULL));
    SHOW(clSetKernelArg(k, 3, sizeof pair, &pair));
    SHOW(clSetKernelArg(tiled, 0, sizeof n, &n));
    SHOW(launch(unset, 4, 4));
    SHOW(launch(k, 6, 4));
    SHOW(launch(tiled, 8, 8));
    SHOW(launch(tiled, 8, 4));
    SHOW(clSetKernelArg(k, 1, sizeof real, &real));
    SHOW(launch(k, 4, 4));
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof read, &read, 0, NULL, NULL);
    fprintf(stderr, "%d", read);
    return 0;
}
