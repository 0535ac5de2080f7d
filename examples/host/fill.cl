kernel void fill(global float *data, ulong offset, float value)
{
    data[offset + get_global_id(0)] = value;
}
