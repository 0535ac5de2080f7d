/* A comment names each finding that its line must draw. */
#include <CL/cl.h>

extern cl_program program;
extern cl_command_queue queue;
extern cl_mem buffer;
extern int count;
extern float factor;
static cl_kernel staged, incomplete;

static void launch(cl_kernel k, size_t global, size_t local)
{
    clEnqueueNDRangeKernel(queue, k, 1, NULL, &global, &local, 0, NULL, NULL);
}

void first_stage(void)
{
    staged = clCreateKernel(program, "scale", NULL);
    incomplete = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(staged, 0, sizeof buffer, &buffer);
    clSetKernelArg(incomplete, 0, sizeof buffer, &buffer);
}

void second_stage(void)
{
    clSetKernelArg(staged, 1, sizeof factor, &factor);
    if (count)
        clSetKernelArg(staged, 2, sizeof count, &count);
    clSetKernelArg(incomplete, 2, sizeof count, &count);
    launch(staged, 64, 16);
    launch(staged, 60, 16);                // error uniform-work-groups
    launch(staged, count, 16);
    launch(incomplete, 64, 16);            // error argument-unset
}

void one_of_two(void)
{
    cl_kernel k = count ? clCreateKernel(program, "scale", NULL) : staged;
    clSetKernelArg(k, 0, sizeof buffer, &buffer);
    launch(k, 64, 16);                     // warning argument-unset
}

void set_elsewhere(cl_kernel k);
void escapes(void)
{
    cl_kernel k = clCreateKernel(program, "scale", NULL);
    set_elsewhere(k);
    launch(k, 64, 16);
}

void sizes(void)
{
    cl_kernel k = clCreateKernel(program, "tiled", NULL);
    size_t global[2] = {64, 1}, local[2] = {8, 1};
    clSetKernelArg(k, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL); // error required-work-group-size
    local[0] = 16;
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, k, 4, NULL, global, local, 0, NULL, NULL); // error work-dimensions
    local[0] = 4;
    clGetKernelWorkGroupInfo(k, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), local, NULL);
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL);
    launch(k, count, 32);                  // error required-work-group-size
    launch(k, 64, count);
}
