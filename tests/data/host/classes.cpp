// Khronos's C++ API, and wrappers in C++. A comment names each finding that its line must draw.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

extern cl::Program program;
extern cl::CommandQueue queue;
extern cl::Buffer buffer;
extern cl::Image2D image;
extern cl::Sampler sampler;

struct Tracked : cl::Buffer { std::size_t bytes; };
struct Opaque { void *handle; };
struct Metres { float value; };

void set_arg(Tracked tracked, std::size_t size, int64_t large, float *shared)
{
    cl::Kernel k(program, "shift"), reduce{program, "reduce"};
    k.setArg(0, buffer);
    k.setArg(0, tracked);
    k.setArg(0, shared);
    k.setArg(0, Opaque{});
    k.setArg(0, cl::vector<float>());
    k.setArg(0, std::make_shared<cl::Buffer>());           // error argument-kind
    k.setArg(0, image);                                    // error argument-kind
    k.setArg(1, 2.0f);
    k.setArg(1, Metres{2});
    k.setArg(1, 2.0);                                      // error argument-size
    k.setArg(1, 2);                                        // error argument-type
    k.setArg(2, size);                                     // error argument-size
    k.setArg(2, static_cast<int>(size));
    k.setArg(2, Metres{2});                                // error argument-type
    k.setArg<cl_int>(2, size);
    k.setArg(3, size);                                     // warning argument-platform
    k.setArg(3, large * 2);
    k.setArg(3, buffer);                                   // error argument-kind
    k.setArg(3, sizeof large, &large);
    reduce.setArg(2, cl::Local(64));
    reduce.setArg(2, 64, nullptr);
    reduce.setArg(1, cl::Local(64));                       // error argument-size
    reduce.setArg(2, 64);                                  // error argument-kind
    clSetKernelArg(reduce(), 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(reduce.get(), 0, sizeof(cl_mem), &buffer());
    auto sample = cl::Kernel(program, "sample");
    sample.setArg(0, image);
    sample.setArg(1, sampler);
    sample.setArg(0, buffer);                              // error argument-kind
    queue.enqueueNDRangeKernel(sample, cl::NullRange, cl::NDRange(8, 8)); // error argument-unset
    queue.enqueueNDRangeKernel(k, cl::NullRange, 60, 16);  // error uniform-work-groups
    queue.enqueueNDRangeKernel(k, cl::NullRange, cl::NDRange(8, 8), cl::NDRange(8)); // error work-dimensions
}

void functors()
{
    cl::KernelFunctor<cl::Buffer, float, int> right(program, "scale");
    right(cl::EnqueueArgs(queue, cl::NDRange(64)), buffer, 2.0, 3);
    cl_int status;
    right(cl::EnqueueArgs(queue, cl::NDRange(64), cl::NDRange(8)), buffer, 2, 3, status);
    right(cl::EnqueueArgs(queue, cl::NDRange(60), cl::NDRange(8)), buffer, 2, 3); // error uniform-work-groups
    auto wrong = cl::KernelFunctor<cl::Buffer, double, int>(cl::Kernel(program, "scale"));
    wrong(cl::EnqueueArgs(queue, 64), buffer, 2.0f, 3);    // error argument-size
    auto few = std::make_unique<cl::KernelFunctor<cl::Buffer, float>>(program, "scale");
    (*few)(cl::EnqueueArgs(queue, 64), buffer, 2.0f);      // error argument-unset
}

class Launcher {
public:
    explicit Launcher(const std::string &name) : kernel_(clCreateKernel(program(), name.c_str(), nullptr)) {}
    template <typename T> Launcher &operator<<(const T &value)
    {
        clSetKernelArg(kernel_, next_++, sizeof value, &value);
        return *this;
    }
    template <typename... Ts> void fold(Ts &&...values)
    {
        cl_uint index = 0;
        (clSetKernelArg(kernel_, index++, sizeof values, &values), ...);
    }
    template <typename... Ts> void recurse(const Ts &...values) { from<0>(values...); }

    void launch(size_t size) { clEnqueueNDRangeKernel(queue(), kernel_, 1, 0, &size, 0, 0, 0, 0); }

private:
    template <int Index> void from() {}
    template <int Index, typename T, typename... Ts> void from(const T &first, const Ts &...rest)
    {
        clSetKernelArg(kernel_, Index, sizeof(T), &first);
        from<Index + 1>(rest...);
    }
    cl_kernel kernel_;
    cl_uint next_ = 0;
};

void own_wrappers()
{
    Launcher scale("scale"), shift("shift");
    scale << buffer << 1.0f << 1;
    shift << buffer << 1.0f << 1.0f;                       // error argument-type
    scale.fold(buffer, 1.0f, 1);
    scale.fold(buffer, 1.0f, 1, cl_long(1));               // error argument-index
    shift.recurse(buffer, 1.0f, 1, cl_long(1));
    shift.recurse(buffer, 1, 1, cl_long(1));               // error argument-type
    scale.launch(64);
    Launcher("scale").launch(64);                          // error argument-unset
    Launcher("sacle");                                     // error kernel-name
    cl::Kernel k(program, "scale");
    int n = 0;
    auto next = [&](const auto &value) { k.setArg(n++, value); };
    next(buffer);
    next(1);                                               // error argument-type
    next(1);
}

class Owner {
    Launcher integer_{"one_int"};
    std::unique_ptr<Launcher> real_, whole_;
    std::map<std::string, cl::Kernel> by_name_;
    std::vector<cl::Kernel> copies_;

public:
    Owner();
    void run();
};

Owner::Owner() : real_(new Launcher("one_float")), whole_(std::make_unique<Launcher>("one_int"))
{
    for (const char *name : {"one_int", "one_float"})
        by_name_[name] = cl::Kernel(program, name);
    std::ostringstream name;
    name << "one_" << "int";
    copies_.emplace_back(program, name.str().c_str());
}

void Owner::run()
{
    integer_.fold(1);
    integer_.fold(1.0f);                                   // error argument-type
    real_->fold(1);                                        // error argument-type
    whole_->fold(1);
    by_name_["one_int"].setArg(0, 1);
    by_name_.at("one_float").setArg(0, 1);                 // error argument-type
    for (auto &each : copies_)
        each.setArg(0, 1.0f);                              // error argument-type
}

void counted_out_of_view(std::vector<int> items, float factor)
{
    cl::Kernel k(program, "scale");
    int n = 0;
    auto count = [&](int) { n++; };
    std::for_each(items.begin(), items.end(), count);
    k.setArg(n, factor);                                   // note host-unresolved
}

void in_order()
{
    std::vector<cl::Kernel> kernels;
    const std::vector<std::string> names = {"one_int", "one_float"};
    for (size_t i = 0; i < names.size(); i++)
        kernels.push_back(cl::Kernel(program, names[i].c_str()));
    kernels[0].setArg(0, 1);
    kernels[1].setArg(0, 1);                               // error argument-type
}

template <typename T> struct Solver {
    void run(T factor)
    {
        cl::Kernel k(program, "scale");
        k.setArg(1, factor);                               // error argument-size
        cl::Kernel same(program, (std::string("one_") + (sizeof(T) == 4 ? "float" : "int")).c_str());
        same.setArg(1, factor);                            // error argument-index
    }
};
template struct Solver<float>;
template struct Solver<double>;

template <typename T> void never_instantiated(cl_kernel k, T value)
{
    clSetKernelArg(k, 0, sizeof value, &value);            // note host-unresolved
}
