typedef struct {
    char material;
    float3 direction;
    int hits;
} ray;

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void trace(global ray *restrict rays, constant float4 *lights, local uint *scratch,
                  write_only image2d_t frame, float3 eye)
{
    size_t id = get_global_id(0);
    scratch[get_local_id(0)] = rays[id].hits++;
    write_imagef(frame, (int2)(id, 0), lights[0] * dot(rays[id].direction, eye));
}
