// The typedef and the kernel are joined into one program. The kernel has a mistake.
#include <CL/opencl.hpp>

#define STRINGIFY(...) #__VA_ARGS__

static const std::string types = "typedef float real;\n";

cl::Program build(const cl::Context &context)
{
    std::string source = types + STRINGIFY(
        kernel void scale(global real *values, real factor)
        {
            values[get_global_id(0)] *= facter;
        }
    );
    return cl::Program(context, source, true);
}
