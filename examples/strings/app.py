"""One kernel is a constant, and the other is a template."""

import pyopencl as cl

TYPES = "typedef struct { float scale, shift; } Line;\n"
APPLY = """
kernel void apply(global float *values, Line line)
{
    size_t i = get_global_id(0);
    values[i] = values[i] * line.scale + line.shift;
}
"""


def build_apply(context):
    return cl.Program(context, TYPES + APPLY).build().apply


def build_clear(context, element):
    source = f"kernel void clear(global {element} *values) {{ values[get_global_id(0)] = 0; }}"
    return cl.Program(context, source).build().clear
