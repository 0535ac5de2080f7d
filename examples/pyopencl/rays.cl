typedef struct { float3 dir; int hits; } ray;
typedef struct { char solid; float3 normal; } wall;

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void bounce(global ray *rays, wall w, float damping)
{
    global ray *r = &rays[get_global_id(0)];
    float towards = dot(r->dir, w.normal);
    if (w.solid && towards < 0) {
        r->dir = (r->dir - 2 * towards * w.normal) * damping;
        r->hits++;
    }
}
