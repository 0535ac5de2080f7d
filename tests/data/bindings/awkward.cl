// Every way in which a host's own idea of a struct differs from the device's.
typedef struct { char tag; float3 pos; } marker;
typedef struct __attribute__((packed)) { char c; int i; float2 v; marker m; } tight;
typedef struct __attribute__((packed, aligned(8))) { char c; long l; } snug;
typedef union { uint u; float f; uchar b[5]; } bits;
typedef enum { SLOW = -1, FAST = 7 } pace;

typedef struct awkward {
    char c;
    long l;
    short s[3];
    double d;
    float3 f3;
    uchar3 u3;
    marker markers[2];
    tight t;
    snug n;
    bits b;
    pace pace;
    union { int whole; struct { ushort low, high; }; };
    int grid[2][3];
    float8 wide;
    uchar class;
    ulong type;
} awkward_t;

// Every field, widened, in the order of its declaration.
void spell(awkward_t a, global double *out)
{
    const double all[] = {
        a.c, a.l, a.s[0], a.s[1], a.s[2], a.d, a.f3.x, a.f3.y, a.f3.z, a.u3.x, a.u3.y, a.u3.z,
        a.markers[0].tag, a.markers[0].pos.z, a.markers[1].tag, a.markers[1].pos.x,
        a.t.c, a.t.i, a.t.v.y, a.t.m.tag, a.t.m.pos.y, a.n.c, a.n.l, a.b.b[4], a.pace, a.low, a.high,
        a.grid[0][1], a.grid[1][2], a.wide.s0, a.wide.s7, a.class, a.type,
    };
    for (int i = 0; i < 33; i++)
        out[i] = all[i];
}

// Spells `value`, then `pair[1]`, then the other arguments; and copies `value` to `pair[0]`.
__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void echo(awkward_t value, global awkward_t *pair, global double *out, local int *scratch,
                 char small, float3 vector, pace how, ulong big)
{
    scratch[get_local_id(0)] = get_local_size(0);
    if (get_global_id(0) == 0) {
        spell(value, out);
        spell(pair[1], out + 33);
        out[66] = scratch[0], out[67] = small, out[68] = vector.z, out[69] = how, out[70] = big;
        pair[0] = value;
    }
}
