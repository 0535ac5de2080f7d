#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { int count; float3 origin; float scale; } Params;
typedef struct { float x, y; int id; } Point;

kernel void scale(global float *data, float factor, int count) {}
kernel void shift(global float *data, float factor, int count, long offset) {}
kernel void reduce(global const float *input, global float *output, local float *scratch) {
    output[0] = input[0];
}
kernel void sample(read_only image2d_t image, sampler_t sampler, global float4 *output) {}
kernel void place(Params params, global Point *points) {}
kernel void area(int width, int height, float4 colour, half alpha) {}
kernel void one_int(int value) {}
kernel void one_float(float value) {}
__attribute__((reqd_work_group_size(16, 1, 1))) kernel void tiled(global int *data) {}
