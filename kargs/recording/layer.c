/* An OpenCL loader layer that tells `kargs record` of each build, compile and link.
 *
 * Each call gets a connection of its own, so threads and forked children share nothing. What is
 * sent is a series of fields: "NAME SIZE\n", then that many bytes. calls.py reads them.
 * If nobody listens, the layer only passes the calls on.
 *
 * The few declarations below spare users the OpenCL headers. layer.py defines DEVICE_QUERIES and
 * PLATFORM_QUERIES. */

#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef void *handle;
typedef void (*function)(void);
typedef int32_t (*query_function)(handle, uint32_t, size_t, void *, size_t *);

#define BUILD_PARAMETERS \
    handle program, uint32_t device_count, const handle *devices, const char *options, \
    function notify, void *data
#define COMPILE_PARAMETERS \
    handle program, uint32_t device_count, const handle *devices, const char *options, \
    uint32_t count, const handle *headers, const char **names, function notify, void *data
#define LINK_PARAMETERS \
    handle context, uint32_t device_count, const handle *devices, const char *options, \
    uint32_t count, const handle *inputs, function notify, void *data, int32_t *status
#define BUILD_ARGUMENTS program, device_count, devices, options, notify, data
#define COMPILE_ARGUMENTS \
    program, device_count, devices, options, count, headers, names, notify, data
#define LINK_ARGUMENTS context, device_count, devices, options, count, inputs, notify, data

/* These are positions in cl_icd_dispatch. */
enum {
    GET_PLATFORM_INFO = 1,
    GET_DEVICE_INFO = 3,
    BUILD_PROGRAM = 30,
    GET_PROGRAM_INFO = 32,
    COMPILE_PROGRAM = 98,
    LINK_PROGRAM = 99,
    ENTRIES = 100,
};

enum {
    CL_INVALID_VALUE = -30,
    CL_DEVICE_PLATFORM = 0x1031,
    CL_PROGRAM_DEVICES = 0x1163,
    CL_PROGRAM_SOURCE = 0x1164,
    CL_PROGRAM_KERNEL_NAMES = 0x1168,
    CL_PROGRAM_IL = 0x1169,
    CL_LAYER_API_VERSION = 0x4240,
    CL_LAYER_NAME = 0x4241,
};

static struct sockaddr_un listener = {.sun_family = AF_UNIX};

static void send_all(int peer, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t sent = send(peer, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) continue;
        if (sent <= 0) return;
        bytes += sent;
        size -= (size_t)sent;
    }
}

static void send_field(int peer, const char *name, const void *value, size_t size) {
    char head[64];
    send_all(peer, head, (size_t)snprintf(head, sizeof head, "%s %zu\n", name, size));
    send_all(peer, value, size);
}

static void send_text(int peer, const char *name, const char *text) {
    send_field(peer, name, text, text ? strlen(text) : 0);
}

/* The caller frees the answer. It is NULL, with a size of 0, if the driver has none. */
static void *ask(function query, handle object, uint32_t what, size_t *size) {
    void *value = NULL;
    if (((query_function)query)(object, what, 0, NULL, size) == 0 && *size > 0)
        value = calloc(1, *size);
    if (value && ((query_function)query)(object, what, *size, value, NULL) == 0) return value;
    free(value);
    *size = 0;
    return NULL;
}

static void send_answer(int peer, const char *name, function query, handle object, uint32_t what) {
    size_t size;
    void *value = ask(query, object, what, &size);
    send_field(peer, name, value, size);
    free(value);
}

static void send_device(int peer, const function *next, handle device) {
    static const uint32_t of_device[] = {DEVICE_QUERIES}, of_platform[] = {PLATFORM_QUERIES};
    size_t size;
    handle *platform = ask(next[GET_DEVICE_INFO], device, CL_DEVICE_PLATFORM, &size);
    if (!platform) return;
    for (size_t i = 0; i < sizeof of_device / sizeof *of_device; i++)
        send_answer(peer, "device", next[GET_DEVICE_INFO], device, of_device[i]);
    for (size_t i = 0; i < sizeof of_platform / sizeof *of_platform; i++)
        send_answer(peer, "platform", next[GET_PLATFORM_INFO], *platform, of_platform[i]);
    free(platform);
}

static void send_program(int peer, const function *next, handle program, uint32_t device_count,
                         const handle *devices, const char *options) {
    char *folder = getcwd(NULL, 0);
    size_t size;
    handle *every_device = ask(next[GET_PROGRAM_INFO], program, CL_PROGRAM_DEVICES, &size);
    size_t count = devices ? device_count : size / sizeof(handle);
    for (size_t i = 0; i < count; i++)
        send_device(peer, next, (devices ? devices : every_device)[i]);
    send_text(peer, "folder", folder);
    send_text(peer, "options", options);
    send_field(peer, "program", &program, sizeof program);
    send_answer(peer, "source", next[GET_PROGRAM_INFO], program, CL_PROGRAM_SOURCE);
    send_answer(peer, "il", next[GET_PROGRAM_INFO], program, CL_PROGRAM_IL);
    free(every_device);
    free(folder);
}

/* Returns the connection, or -1. */
static int begin(const char *call) {
    pid_t process = getpid();
    int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    while (peer >= 0 && connect(peer, (struct sockaddr *)&listener, sizeof listener) != 0) {
        if (errno == EINTR) continue;
        close(peer);
        return -1;
    }
    send_text(peer, "call", call);
    send_field(peer, "process", &process, sizeof process);
    return peer;
}

/* The listener copies headers while the driver works. This waits until it has them all, because
 * the host may change or delete them as soon as the call returns. */
static void finish(int peer, int32_t status) {
    char nothing;
    send_field(peer, "status", &status, sizeof status);
    shutdown(peer, SHUT_WR);
    while (recv(peer, &nothing, 1, 0) < 0 && errno == EINTR) continue;
    close(peer);
}

static int32_t build(const function *next, BUILD_PARAMETERS) {
    int peer = begin("build");
    if (peer >= 0) send_program(peer, next, program, device_count, devices, options);
    send_text(peer, "started", "");
    int32_t status = ((int32_t(*)(BUILD_PARAMETERS))next[BUILD_PROGRAM])(BUILD_ARGUMENTS);
    /* With a callback, the build may still be running, or the program already released. */
    if (peer >= 0 && status == 0 && !notify)
        send_answer(peer, "kernels", next[GET_PROGRAM_INFO], program, CL_PROGRAM_KERNEL_NAMES);
    finish(peer, status);
    return status;
}

static int32_t compile(const function *next, COMPILE_PARAMETERS) {
    int peer = begin("compile");
    if (peer >= 0) send_program(peer, next, program, device_count, devices, options);
    for (uint32_t i = 0; peer >= 0 && headers && names && i < count; i++) {
        send_text(peer, "header-name", names[i]);
        send_answer(peer, "header", next[GET_PROGRAM_INFO], headers[i], CL_PROGRAM_SOURCE);
    }
    send_text(peer, "started", "");
    int32_t status = ((int32_t(*)(COMPILE_PARAMETERS))next[COMPILE_PROGRAM])(COMPILE_ARGUMENTS);
    finish(peer, status);
    return status;
}

static handle link_program(const function *next, LINK_PARAMETERS) {
    int peer = begin("link");
    for (uint32_t i = 0; inputs && i < count; i++)
        send_field(peer, "input", inputs + i, sizeof(handle));
    send_text(peer, "started", "");
    int32_t result = 0;
    handle program = ((handle(*)(LINK_PARAMETERS))next[LINK_PROGRAM])(LINK_ARGUMENTS, &result);
    send_field(peer, "program", &program, sizeof program);
    if (peer >= 0 && result == 0 && !notify)
        send_answer(peer, "kernels", next[GET_PROGRAM_INFO], program, CL_PROGRAM_KERNEL_NAMES);
    finish(peer, result);
    if (status) *status = result;
    return program;
}

/* One process can hold several loaders, such as the system's and the one in pyopencl's wheel.
 * They all load this one library, so each gets hooks that lead back to its own functions. */
enum { LOADERS = 4 };
static const function *next_of[LOADERS];

#define DEFINE_HOOKS(n) \
    static int32_t build_##n(BUILD_PARAMETERS) { \
        return build(next_of[n], BUILD_ARGUMENTS); \
    } \
    static int32_t compile_##n(COMPILE_PARAMETERS) { \
        return compile(next_of[n], COMPILE_ARGUMENTS); \
    } \
    static handle link_##n(LINK_PARAMETERS) { \
        return link_program(next_of[n], LINK_ARGUMENTS, status); \
    }
#define HOOKS(n) { \
    [BUILD_PROGRAM] = (function)build_##n, \
    [COMPILE_PROGRAM] = (function)compile_##n, \
    [LINK_PROGRAM] = (function)link_##n}

DEFINE_HOOKS(0)
DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(3)
static const function hooks[LOADERS][ENTRIES] = {HOOKS(0), HOOKS(1), HOOKS(2), HOOKS(3)};

int32_t clGetLayerInfo(uint32_t what, size_t room, void *value, size_t *size_out) {
    static const uint32_t version = 100;
    static const char name[] = "kargs record";
    size_t size = what == CL_LAYER_NAME ? sizeof name : sizeof version;
    if (what != CL_LAYER_NAME && what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value && room < size) return CL_INVALID_VALUE;
    if (value) memcpy(value, what == CL_LAYER_NAME ? (const void *)name : &version, size);
    if (size_out) *size_out = size;
    return 0;
}

/* ocl-icd cuts OPENCL_LAYERS short in place, at the first colon. Since this layer was put in front,
 * the host's children would lose the layer that came first before. */
static void restore_layer_list(void) {
    const char *now = getenv("OPENCL_LAYERS"), *whole = getenv("KARGS_RECORD_LAYERS");
    if (now && whole && strncmp(whole, now, strlen(now)) == 0 && whole[strlen(now)] == ':')
        setenv("OPENCL_LAYERS", whole, 1);
}

int32_t clInitLayer(uint32_t entries, const function *next, uint32_t *entries_out,
                    const function **hooks_out) {
    static unsigned loaders_seen;
    const char *address = getenv("KARGS_RECORD_SOCKET");
    if (!address || entries < ENTRIES) return CL_INVALID_VALUE;
    snprintf(listener.sun_path, sizeof listener.sun_path, "%s", address);
    /* A host that opens and closes its loader again and again goes round the sets of hooks. */
    unsigned n = __atomic_fetch_add(&loaders_seen, 1, __ATOMIC_RELAXED) % LOADERS;
    next_of[n] = next;
    *entries_out = ENTRIES;
    *hooks_out = hooks[n];
    restore_layer_list();
    close(begin("load"));
    return 0;
}

/* Newer Khronos loaders call these two instead. */
int32_t clInitLayerWithProperties(uint32_t entries, const function *next, uint32_t *entries_out,
                                  const function **hooks_out, const void *properties) {
    (void)properties;
    return clInitLayer(entries, next, entries_out, hooks_out);
}

int32_t clDeinitLayer(void) { return 0; }
