#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half real;
#else
typedef float real;
#endif

kernel void scale(global real *data, real factor)
{
    data[get_global_id(0)] *= factor;
}
