kernel void scale(global float *data, int count, float factor) {}
kernel void pair(global float *input, global float *output) {}
kernel void vector(float4 value) {}
kernel void wide(ulong count) {}
