/*!
[config]
build_options: -D T=int
global_size: 4 0 0

[test]
kernel_name: fill
arg_out: 0 buffer int[4] repeat 7
arg_in: 1 long 7
!*/

kernel void fill(global T *out, T value)
{
    out[get_global_id(0)] = value;
}
