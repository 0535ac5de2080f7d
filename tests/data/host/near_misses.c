// Hosts that are right in unusual ways, each beside a mistake that must still be found.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAKE(name) clCreateKernel(0, name, 0)
#define SET(kernel, index, value) clSetKernelArg(kernel, index, sizeof(value), &value)
#define RUN(kernel) clEnqueueTask(0, kernel, 0, 0, 0)

extern cl_mem buffer;
extern int n;
extern float x;

void handles_inside_what_is_passed_out_of_view(void) {
    void set_all(cl_kernel *), set_up(void *);
    cl_kernel both[2] = {MAKE("pair"), MAKE("scale")};
    set_all(both);
    RUN(both[1]);
    struct { cl_kernel kernel; } holder = {MAKE("pair")};
    set_up(&holder);
    RUN(holder.kernel);
}

cl_kernel that_other_files_can_name;
static cl_kernel that_is_returned, that_is_private;

cl_kernel create(void) {
    that_other_files_can_name = MAKE("pair");
    that_is_private = MAKE("pair");
    return that_is_returned = MAKE("pair");
}

void launch(void) {
    void set_the_rest(void);
    set_the_rest();
    RUN(that_other_files_can_name);
    RUN(that_is_returned);
    RUN(that_is_private); // error argument-unset
}

void set_too_late(void) {
    cl_kernel kernel = MAKE("pair");
    SET(kernel, 0, buffer);
    RUN(kernel); // error argument-unset
    SET(kernel, 1, buffer);
    RUN(kernel);
}

void set_in_an_earlier_round(void) {
    cl_kernel kernel = MAKE("pair"), other = MAKE("pair");
    for (int round = 0; round < n; round++) {
        if (round) RUN(kernel);
        SET(kernel, 0, buffer), SET(kernel, 1, buffer);
    }
again:
    if (n) RUN(other);
    SET(other, 0, buffer), SET(other, 1, buffer);
    if (n++) goto again;
}

void names_that_are_edited(void) {
    char changed[] = "paiR", cut[8], printed[8], copied[8];
    changed[3] = 'r';
    MAKE(changed);
    strncpy(cut, "pairs", 4);
    cut[4] = 0;
    MAKE(cut);
    sprintf(printed + sprintf(printed, "pa"), "ir");
    MAKE(printed);
    strncpy(copied, "pear", sizeof copied - 1);
    copied[sizeof copied - 1] = 0;
    MAKE(copied); // error kernel-name
}

static cl_int my_clSetKernelArg(int line, cl_kernel kernel, cl_uint index, size_t size, void *value) {
    return clSetKernelArg(kernel, index, size, value);
}

void a_wrapper_that_is_named_after_the_call(void) {
    cl_kernel kernel = MAKE("scale");
    my_clSetKernelArg(__LINE__, kernel, 1, sizeof n, &n);
    my_clSetKernelArg(__LINE__, kernel, 2, sizeof n, &n); // error argument-type
}

void a_counter_between_checks(void) {
    cl_kernel kernel = MAKE("scale");
    int index = 0;
    cl_int error = SET(kernel, index++, buffer);
    if (error == CL_SUCCESS) error = SET(kernel, index++, n);
    if (!error) error = SET(kernel, index++, n); // error argument-type
    index = 0;
    if (SET(kernel, index++, buffer) || SET(kernel, index++, n) ||
        SET(kernel, index++, n)) // error argument-type
        return;
}

void host_memory_for_a_buffer(void) {
    cl_kernel kernel = MAKE("pair");
    float *on_the_host = malloc(40), *on_the_device = NULL;
    for (int i = 0; i < n; i++) on_the_host[i] = 0;
    SET(kernel, 0, on_the_host); // error argument-kind
    SET(kernel, 0, on_the_device);
    on_the_device = (float *)buffer;
    SET(kernel, 1, on_the_device);
}

void lanes(void) {
    cl_kernel kernel = MAKE("vector");
    float six[6];
    struct { float x, y, z, w; } floats;
    struct { int x, y, z, w; } integers;
    clSetKernelArg(kernel, 0, sizeof(cl_float4), &six[2]);
    clSetKernelArg(kernel, 0, sizeof(cl_float4), &six[3]); // error argument-overread
    SET(kernel, 0, floats);
    SET(kernel, 0, integers); // error argument-type
}

void members_of_a_union(void) {
    union { cl_kernel one, other; } either;
    either.one = MAKE("scale");
    either.other = MAKE("pair");
    SET(either.one, 1, buffer);
}

void buffers_that_change_places(cl_mem input, cl_mem output) {
    cl_kernel kernel = MAKE("pair");
    SET(kernel, 0, input), SET(kernel, 1, output);
    RUN(kernel);
    SET(kernel, 0, output), SET(kernel, 1, input);
    RUN(kernel);
}

static void set_int(cl_kernel kernel, int index, int value) { SET(kernel, index, value); }
static void set_float(cl_kernel kernel, int index, float value) { SET(kernel, index, value); }
#define BY_TYPE(k, i, value) _Generic(value, int: set_int, float: set_float)(k, i, value)

void generic_selections(void) {
    cl_kernel kernel = MAKE("scale");
    BY_TYPE(kernel, 1, n);
    BY_TYPE(kernel, 1, x); // error argument-type
}

static cl_kernel shared, staged;

void create_them(void) {
    shared = MAKE("scale"), staged = MAKE("scale");
    SET(staged, 0, buffer), SET(staged, 1, n), SET(staged, 2, x);
}

void one_use(void) {
    SET(shared, 0, buffer), SET(shared, 1, n), SET(shared, 2, x);
    RUN(shared);
}

void another_use(void) {
    SET(shared, 0, buffer), SET(shared, 2, x);
    RUN(shared); // warning argument-unset
    SET(staged, 0, buffer), SET(staged, 2, x);
    RUN(staged);
}

struct plan { size_t *length; };
void make_plan(const struct plan *), parse(void **);

void a_variable_changes_through_a_stored_address(void) {
    size_t in_field = 0, in_table = 0, behind_pointer = 0, untouched = 0;
    struct plan plan = {&in_field};
    void *table[] = {&in_table}, *pointer = &behind_pointer;
    make_plan(&plan), parse(table), parse(&pointer);
    clSetKernelArg(MAKE("scale"), 1, in_field, &n);
    clSetKernelArg(MAKE("scale"), 1, in_table, &n);
    clSetKernelArg(MAKE("scale"), 1, behind_pointer, &n);
    clSetKernelArg(MAKE("scale"), 1, untouched + 2, &n); // error argument-size
}

void a_name_is_cut_through_a_search(void) {
    char cut[] = "scale.cl", whole[] = "scale.cl";
    *strchr(cut, '.') = 0;
    MAKE(cut);
    MAKE(whole); // error kernel-name
}

struct kernel_list { cl_kernel *all; };

void fill_list(struct kernel_list *list) {
    list->all = malloc(2 * sizeof(cl_kernel));
    list->all[0] = MAKE("pair"), list->all[1] = MAKE("scale");
}

void a_pointer_walks_over_kernels(struct kernel_list *list) {
    cl_kernel *next = list->all;
    SET(*next, 1, n); // error argument-kind
    next++;
    SET(*next, 1, n);
    SET(*next, 1, x); // error argument-type
}

static cl_kernel *for_each_device;

void kernels_in_an_allocated_array(int devices) {
    cl_kernel *own = calloc(devices, sizeof(cl_kernel));
    for_each_device = malloc(devices * sizeof(cl_kernel));
    for (int i = 0; i < devices; i++) {
        own[i] = MAKE("scale"), for_each_device[i] = MAKE("pair");
        SET(own[i], 1, n);
        SET(own[i], 1, x); // error argument-type
    }
}

void one_device(int device) {
    SET(for_each_device[device], 1, buffer);
    SET(for_each_device[device], 1, n); // error argument-kind
}
