/* How handles, names and indexes travel. A comment names each finding that its line must draw. */
#include <CL/cl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) do { cl_int status_ = (call); if (status_) abort(); } while (0)
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof value, &value))

extern cl_program program;
extern cl_mem buffer;
extern int count;
extern float factor;
extern cl_long offset;

enum { AN_INT, A_FLOAT, HOW_MANY };
static const char *const names[] = {"one_int", "one_float"};
static cl_kernel table[HOW_MANY], global;
struct context { cl_kernel scale, *many; struct { cl_kernel kernel; } left, right; };

void create(struct context *context)
{
    for (int i = 0; i < HOW_MANY; i++)
        table[i] = clCreateKernel(program, names[i], NULL);
    global = clCreateKernel(program, "one_int", NULL);
    CHECK((context->scale = clCreateKernel(program, "scale", NULL), 0));
    context->left.kernel = table[AN_INT];
    context->right.kernel = table[A_FLOAT];
    context->many = malloc(2 * sizeof(cl_kernel));
    context->many[1] = table[A_FLOAT];
}

void use(struct context *context)
{
    SET(table[AN_INT], 0, count);
    SET(table[A_FLOAT], 0, count);         // error argument-type
    SET(global, 0, factor);                // error argument-type
    SET(context->scale, 2, factor);        // error argument-type
    SET(context->left.kernel, 0, count);
    SET(context->right.kernel, 0, count);  // error argument-type
    SET(context->many[1], 0, count);       // error argument-type
}

void counters(void)
{
    cl_kernel k = clCreateKernel(program, "shift", NULL);
    cl_uint n = 0;
    SET(k, n++, buffer);
    ++n;
    SET(k, n++, count);
    SET(k, n, count);                      // error argument-size
    n += 1;
    SET(k, n, offset);                     // error argument-index
    k = clCreateKernel(program, "one_float", NULL);
    SET(k, 0, factor);
    for (int i = 0; i <= 1; i++)
        SET(k, i, factor);                 // error argument-index
    for (int i = 0; i < 4; i++)
        if (i < count)
            SET(k, i, factor);
    while (count--)
        SET(k, n++, factor);               // note host-unresolved
}

void leaves_early(void)
{
    cl_kernel k = clCreateKernel(program, "one_float", NULL);
    for (int i = 0; i < 2; i++)
        if (clSetKernelArg(k, i, sizeof factor, &factor)) // error argument-index
            return;
    for (int i = 0; i < 4; i++) {
        if (i >= count)
            return;
        SET(k, i, factor);
    }
}

void branches(int shifts, int mode)
{
    cl_kernel k = clCreateKernel(program, shifts ? "shift" : "scale", NULL), chosen;
    SET(k, 1, count);                      // error argument-type
    if (shifts)
        SET(k, 3, offset);
    SET(k, 4, offset);                     // error argument-index
    switch (mode) {
    case 0:
    case 1: chosen = table[AN_INT]; break;
    case 2: chosen = table[A_FLOAT]; break;
    default: return;
    }
    if (mode == 2)
        SET(chosen, 0, factor);
    SET(chosen, 0, offset);                // error argument-size
    int n = 1;
    if (mode)
        n++;
    SET(k, n, count);
    if (0)
        SET(k, 9, count);                  // note host-unresolved
}

void jumps(void)
{
    cl_kernel k = clCreateKernel(program, "scale", NULL);
    int n = 1;
    if (!count)
        goto last;
    SET(k, n++, factor);
last:
    SET(k, n, count);                      // note host-unresolved
    SET(k, 3, count);                      // error argument-index
}

void advance(int *index);
void unseen_change(cl_kernel unknown)
{
    cl_kernel k = clCreateKernel(program, "scale", NULL);
    int n = 0;
    advance(&n);
    SET(k, n, count);                      // note host-unresolved
    SET(unknown, 0, count);                // note host-unresolved
}

static cl_kernel make(const char *name) { return clCreateKernel(program, name, NULL); }
static void make_into(cl_kernel *result, const char *name) { *result = make(name); }
static void set(cl_kernel k, int *index, size_t size, const void *value)
{
    CHECK(clSetKernelArg(k, (*index)++, size, value));
}
static void set_int(cl_kernel k, int index, int value) { SET(k, index, value); }
static void set_all(cl_kernel k, int how_many, ...)
{
    va_list list;
    va_start(list, how_many);
    for (int i = 0; i < how_many; i++) {
        size_t size = va_arg(list, size_t);
        clSetKernelArg(k, i, size, va_arg(list, void *));
    }
    va_end(list);
}
static void set_common(cl_kernel k, int size)
{
    SET(k, 0, buffer);
    SET(k, 1, size);                       // error argument-type
}

void wrappers(void)
{
    cl_kernel k;
    int n = 0;
    make_into(&k, "scale");
    make("scael");                         // error kernel-name
    set(k, &n, sizeof buffer, &buffer);
    set(k, &n, sizeof count, &count);      // error argument-type
    set(k, &n, sizeof count, &count);
    set_int(k, 1, 5);                      // error argument-type
    set_int(k, 2, 5);
    set_all(k, 2, sizeof buffer, &buffer, sizeof factor, &factor);
    set_all(k, 2, sizeof buffer, &buffer, sizeof offset, &offset); // error argument-size
    set_common(k, 1);
    set_common(make("shift"), 2);
}

static void query(cl_kernel *k, size_t *sizes)
{
#define EIGHT(x) x x x x x x x x
    EIGHT(EIGHT(if (count) sizes[0]++;))
}

void kept_apart(size_t *sizes)
{
    cl_kernel whole = make("one_int"), real = make("one_float");
    query(&whole, sizes);
    query(&real, sizes);
    SET(whole, 0, factor);                 // error argument-type
}

void composed(const char *suffix)
{
    char name[32];
    snprintf(name, sizeof name, "one_%s", "int");
    SET(make(name), 0, factor);            // error argument-type
    snprintf(name, sizeof name, "one_%s", suffix);
    cl_kernel k = make(name);
    SET(k, 0, factor);
    SET(k, 1, factor);                     // error argument-index
    SET(make(suffix), 0, factor);          // note host-unresolved
    cl_program binary = clCreateProgramWithBinary(NULL, 1, NULL, NULL, NULL, NULL, NULL);
    SET(clCreateKernel(binary, "vendor", NULL), 0, count); // note host-unresolved
}
