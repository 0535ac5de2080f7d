/* Runs awkward.cl's kernel through its header, as C or as C++, and prints what comes back. */
#include "awkward.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) if ((call) != CL_SUCCESS) return fprintf(stderr, "%s failed\n", #call), 1

static void fill(awkward_t *a, int n)
{
    memset(a, 0, sizeof *a);
    a->c = n++, a->l = n++, a->s[0] = n++, a->s[1] = n++, a->s[2] = n++, a->d = n++;
    a->f3.s[0] = n++, a->f3.s[1] = n++, a->f3.s[2] = n++;
    a->u3.s[0] = n++, a->u3.s[1] = n++, a->u3.s[2] = n++;
    a->markers[0].tag = n++, a->markers[0].pos.s[2] = n++;
    a->markers[1].tag = n++, a->markers[1].pos.s[0] = n++;
    a->t.c = n++, a->t.i = n++, a->t.v.s[1] = n++, a->t.m.tag = n++, a->t.m.pos.s[1] = n++;
    a->n.c = n++, a->n.l = n++, a->b.b[4] = n++, a->pace = n++, a->low = n++, a->high = n++;
    a->grid[0][1] = n++, a->grid[1][2] = n++, a->wide.s[0] = n++, a->wide.s[7] = n++;
    a->class_ = n++, a->type = n++;
}

int main(int count, char **words)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    MUST(count != 2 || clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
    const char *source = words[1];
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "echo", &error);

    awkward_t value, pair[2];
    cl_double out[71];
    cl_float3 vector = {{0, 0, 2.5f, 0}};
    fill(&value, 1), fill(&pair[0], 0), fill(&pair[1], 34);
    cl_mem pair_mem = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pair, pair, &error);
    cl_mem out_mem = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof out, NULL, &error);

    kargs_failure failure = {NULL, NULL, 0};
    error = echo_set_args(kernel, value, pair_mem, out_mem, 0, -3, vector, SLOW, 0, &failure);
    printf("%s %s %u %d\n", failure.kernel, failure.argument, failure.index, error);

    /* The first stage sets all, some of them wrongly, and the second mends those. */
    MUST(echo_set_args(kernel, pair[0], pair_mem, pair_mem, 8, 0, vector, SLOW, 1ull << 40, NULL));
    MUST(echo_set_scratch(kernel, 0) == CL_SUCCESS || echo_set_scratch(kernel, 16));
    MUST(echo_set_value(kernel, value) || echo_set_out(kernel, out_mem));
    MUST(echo_set_small(kernel, -3));
    size_t global[3] = {2, 1, 1};
    MUST(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, echo_local_size, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, out_mem, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, pair_mem, CL_TRUE, 0, sizeof pair, pair, 0, NULL, NULL));
    for (int i = 0; i < 71; i++)
        printf("%.1f ", out[i]);
    printf("%d %d\n", (int)pair[0].n.l, (int)pair[0].type);
    return 0;
}
