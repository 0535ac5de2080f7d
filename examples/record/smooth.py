"""A host that puts its kernel together as it runs, so that no file holds it."""

import pyopencl as cl

context = cl.create_some_context(interactive=False)
for element in ("float", "double"):
    taps = " + ".join(f"source[i + {offset}]" for offset in range(3))
    source = f"""
    kernel void smooth(global const T *source, global T *result) {{
        size_t i = get_global_id(0);
        result[i] = ({taps}) / 3;
    }}"""
    cl.Program(context, source).build(f"-DT={element}")
print("built")
