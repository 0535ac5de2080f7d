#include <CL/cl.h>

/* Two of these calls are wrong, and a driver accepts both. */
cl_int fill(cl_command_queue queue, cl_program program, cl_mem data, int offset, size_t count)
{
    cl_kernel kernel = clCreateKernel(program, "fill", NULL);
    int value = 1;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &data);
    clSetKernelArg(kernel, 1, sizeof(cl_ulong), &offset);
    clSetKernelArg(kernel, 2, sizeof(value), &value);
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clReleaseKernel(kernel);
    return status;
}
