// Hosts that are right in unusual ways, each beside a mistake that must still be found.
#define CL_HPP_TARGET_OPENCL_VERSION 200
#include <CL/opencl.hpp>
#include <algorithm>
#include <typeinfo>

extern cl::Program program;
extern cl::CommandQueue queue;
extern cl::Buffer buffer;
using Kernels = std::vector<cl::Kernel>;

static cl::Kernel make(const std::string &name) { return cl::Kernel(program, name.c_str()); }

void names_that_are_edited() {
    std::string longer = "pairs", cleared = "scale", shorter = "pai";
    longer.pop_back();
    make(longer);
    cleared.clear();
    cleared += "pair";
    make(cleared);
    char r = 114;
    make(shorter + r);
    make(shorter + "nt"); // error kernel-name
}

void elements_that_move() {
    Kernels erased{make("scale"), make("pair")}, reversed{make("scale"), make("pair")};
    erased[0].setArg(1, buffer); // error argument-kind
    erased.erase(erased.begin());
    erased[0].setArg(1, buffer);
    std::reverse(reversed.begin(), reversed.end());
    reversed[0].setArg(1, buffer);
    Kernels one{make("scale")}, other{make("pair")};
    one.swap(other);
    one[0].setArg(1, buffer);
    Kernels grown{make("scale")};
    grown.insert(grown.begin(), make("pair"));
    grown[1].setArg(1, 5);
}

template <class T> void chosen_by_typeid(T value) {
    if (typeid(T) == typeid(float)) make("scale").setArg(2, value), make("scale").setArg(1, 1);
}
template void chosen_by_typeid(float);
template void chosen_by_typeid(double);

void a_branch_that_throws() {
    cl_kernel made = clCreateKernel(program(), "pair", nullptr);
    cl_kernel kernel = made ? made : throw "no kernel";
    clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffer()); // error argument-index
}

void a_range_that_is_edited() {
    cl::Kernel kernel = make("pair");
    kernel.setArg(0, buffer), kernel.setArg(1, buffer);
    cl::NDRange whole(100), group(64);
    whole.get()[0] = 128;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, whole, group);
}

void results_of_calls(const std::vector<float> &values) {
    make("wide").setArg(0, values.size()); // warning argument-platform
    make("wide").setArg(0, cl_ulong(values.size()));
    make("pair").setArg(0, buffer()); // error argument-kind
}
