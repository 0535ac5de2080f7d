typedef struct {
    float sigma;
    size_t radius;
} blur_settings;

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void blur(global const float4 *in, global float4 *out, constant blur_settings *settings)
{
    local float4 tile[128][128];
    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    tile[get_local_id(1)][get_local_id(0)] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = mix(in[at], tile[0][0], settings->sigma);
}
