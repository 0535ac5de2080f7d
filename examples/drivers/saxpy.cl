/*!
[config]
kernel_name: saxpy
global_size: 4 0 0

[test]
name: scales and adds
arg_in:  0 float 0.1
arg_in:  1 buffer float[4] 1 2 3 4
arg_in:  2 buffer float[4] repeat 1
arg_out: 2 buffer float[4] 1.1 1.2 1.3 1.4 tolerance 1 ulp

[test]
name: a mistaken expectation
arg_in:  0 float 2
arg_in:  1 buffer float[4] 1 2 3 4
arg_in:  2 buffer float[4] repeat 0
arg_out: 2 buffer float[4] 2 4 7 8
!*/

kernel void saxpy(float a, global const float *x, global float *restrict y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
