/* What is passed. A comment names each finding that its line must draw. */
#include <CL/cl.h>
#include <stdint.h>

typedef struct { cl_int count; cl_float3 origin; cl_float scale; } Params;
typedef struct { int count; int pad[3]; float origin[3]; float unused; float scale; int end[3]; } Padded;
typedef struct { int count; float origin[3]; float scale; } Tight;
typedef struct { cl_float count; cl_float3 origin; cl_float scale; } Retyped;
typedef struct { float x, y; long id; } Point;
typedef struct { cl_mem memory; size_t bytes; } Wrapped;

void sizes(cl_program p, cl_mem buffer, int count, float factor, double wide, int64_t large)
{
    cl_kernel k = clCreateKernel(p, "shift", NULL);
    clSetKernelArg(k, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(k, 0, sizeof(cl_mem), NULL);
    clSetKernelArg(k, 0, sizeof(int), &buffer);        // error argument-size
    clSetKernelArg(k, 1, sizeof factor, (void *)&factor);
    clSetKernelArg(k, 1, sizeof wide, &wide);          // error argument-size
    clSetKernelArg(k, 2, sizeof(int), &large);         // warning argument-part
    clSetKernelArg(k, 3, sizeof(cl_long), &count);     // error argument-overread
    clSetKernelArg(k, 3, sizeof large, &large);
#ifndef __cplusplus
    clSetKernelArg(k, 3, sizeof(cl_long), &(cl_long){7});
#endif
    clSetKernelArg(k, 4, sizeof count, &count);        // error argument-index
    clCreateKernel(p, "shfit", NULL);                  // error kernel-name
}

void platforms(cl_program p, long plain, size_t size, cl_ulong fixed, const int *counts)
{
    cl_kernel k = clCreateKernel(p, "shift", NULL);
    clSetKernelArg(k, 3, sizeof plain, &plain);        // warning argument-platform
    clSetKernelArg(k, 3, sizeof size, &size);          // warning argument-platform
    clSetKernelArg(k, 3, sizeof fixed, &fixed);
    clSetKernelArg(k, 2, sizeof(int), counts);
    clSetKernelArg(k, 1, sizeof(int), &counts[2]);     // error argument-type
}

void kinds(cl_program p, cl_mem buffer, cl_sampler sampler, cl_ulong number, void *opaque, Wrapped w)
{
    cl_kernel reduce = clCreateKernel(p, "reduce", NULL), shift = clCreateKernel(p, "shift", NULL);
    cl_kernel sample = clCreateKernel(p, "sample", NULL);
    clSetKernelArg(reduce, 0, sizeof number, &number);  // error argument-kind
    clSetKernelArg(reduce, 0, sizeof(cl_mem), buffer);  // error argument-kind
    clSetKernelArg(reduce, 0, 256, NULL);               // error argument-size
    clSetKernelArg(reduce, 0, sizeof opaque, &opaque);
    clSetKernelArg(reduce, 0, sizeof(cl_mem), &w);
    clSetKernelArg(reduce, 0, sizeof w, &w);            // error argument-size
    clSetKernelArg(reduce, 2, 256, NULL);
    clSetKernelArg(reduce, 2, 0, NULL);                 // error argument-size
    clSetKernelArg(reduce, 2, sizeof buffer, &buffer);  // error argument-kind
    clSetKernelArgSVMPointer(reduce, 0, opaque);
    clSetKernelArgSVMPointer(shift, 3, opaque);         // error argument-kind
    clSetKernelArg(shift, 3, sizeof buffer, &buffer);   // error argument-kind
    clSetKernelArg(shift, 3, 8, NULL);                  // error argument-kind
    clSetKernelArg(sample, 0, sizeof buffer, &buffer);
    clSetKernelArg(sample, 1, sizeof sampler, &sampler);
    clSetKernelArg(sample, 1, sizeof buffer, &buffer);  // error argument-kind
    clSetKernelArg(sample, 2, sizeof sampler, &sampler); // error argument-kind
}

void how_it_was_created(cl_program p, cl_context context)
{
    cl_kernel reduce = clCreateKernel(p, "reduce", NULL), sample = clCreateKernel(p, "sample", NULL);
    cl_mem fixed = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, 4, NULL, NULL);
    cl_mem image = clCreateImage(context, CL_MEM_WRITE_ONLY, NULL, NULL, NULL, NULL);
    clSetKernelArg(reduce, 0, sizeof fixed, &fixed);
    clSetKernelArg(reduce, 1, sizeof fixed, &fixed);    // warning buffer-access
    clSetKernelArg(reduce, 1, sizeof image, &image);    // error argument-kind
    clSetKernelArg(sample, 0, sizeof fixed, &fixed);    // error argument-kind
    clSetKernelArg(sample, 0, sizeof image, &image);    // warning buffer-access
}

void types(cl_program p, int width, int height, cl_float4 colour, cl_int4 lanes, cl_half alpha)
{
    cl_kernel k = clCreateKernel(p, "area", NULL);
    float channels[4], few[2];
    unsigned char bytes[16];
    clSetKernelArg(k, 0, sizeof height, &height);       // warning argument-order
    clSetKernelArg(k, 1, sizeof width, &width);
    clSetKernelArg(k, 2, sizeof colour, &colour);
    clSetKernelArg(k, 2, sizeof lanes, &lanes);         // error argument-type
    clSetKernelArg(k, 2, sizeof channels, channels);
    clSetKernelArg(k, 2, sizeof channels, &channels[0]);
    clSetKernelArg(k, 2, sizeof channels, few);         // error argument-overread
    clSetKernelArg(k, 2, sizeof bytes, bytes);
    struct { float red, green, blue, alpha; int first, second; } fields;
    clSetKernelArg(k, 2, sizeof colour, &fields.red);
    clSetKernelArg(clCreateKernel(p, "shift", NULL), 3, 8, &fields.first); // error argument-overread
    clSetKernelArg(k, 3, sizeof alpha, &alpha);
    clSetKernelArg(k, 0, sizeof(float), &channels[1]);  // error argument-type
}

void structs(cl_program p, Params same, Padded padded, Tight tight, Retyped retyped, cl_mem points)
{
    cl_kernel k = clCreateKernel(p, "place", NULL);
    clSetKernelArg(k, 0, sizeof same, &same);
    clSetKernelArg(k, 0, sizeof padded, &padded);
    clSetKernelArg(k, 0, sizeof tight, &tight);         // error argument-layout
    clSetKernelArg(k, 0, sizeof retyped, &retyped);     // error argument-layout
    clSetKernelArg(k, 1, sizeof points, &points);       // warning buffer-layout
}
