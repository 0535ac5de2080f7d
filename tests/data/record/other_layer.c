/* Somebody else's layer, which adds an option to each build. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch hooks;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data) {
    return next->clBuildProgram(program, count, devices, "-DT=short", notify, data);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void *value, size_t *size) {
    if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **hooks_out) {
    next = target;
    hooks.clBuildProgram = build;
    *entries_out = sizeof hooks / sizeof(void *);
    *hooks_out = &hooks;
    return CL_SUCCESS;
}
