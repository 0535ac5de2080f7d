// Every kind of argument and type. format-1.json was written from this file.
typedef struct { float3 dir; int hits; } ray;
struct body { char tag; double m[2][3]; union { int i; float f; }; ray r; };
typedef struct __attribute__((packed)) { char c; int i; } tight;
typedef struct __attribute__((aligned(32))) { char c; int i __attribute__((aligned(16))); } loose;
typedef enum { OFF = -1, SLOW, FAST = 8 } mode;
enum side { LEFT, RIGHT };
union word { char bytes[12]; int i; };
struct node { global struct node *next; int value; };
struct hidden;
typedef uint count;

__attribute__((reqd_work_group_size(8, 2, 1))) __attribute__((work_group_size_hint(8, 2, 1)))
__attribute__((vec_type_hint(float4)))
kernel void values(struct body b, tight t, loose l, mode m, enum side s, union word w, float3 v,
                   uchar2 pair, char c, ushort u, count n, long big, double d) {}

__attribute__((vec_type_hint(uint2)))
kernel void pointers(global const ray *restrict rays, local volatile count *tile,
                     constant float4 *table, global void *raw, global size_t *sizes,
                     global float4 (*grid)[2][3], global uint *global *rows, global half *h,
                     global atomic_uint *total, global struct node *list, global struct hidden *x,
                     global bool *flags, global enum side *sides) {}

kernel void handles(write_only image2d_t out, image3d_t in, read_write image1d_array_t both,
                    image2d_array_depth_t depth, image1d_buffer_t line, sampler_t s,
                    write_only pipe int numbers, pipe ray rays, queue_t q) {}

kernel void nothing() {}
