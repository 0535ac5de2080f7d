// kernels/step.cl after an edit that compiles, and that host code would not survive.
typedef struct {
    float3 position;
    float3 velocity;
    float charge;
    float mass;
} particle;

typedef enum { EDGE_WRAP, EDGE_BOUNCE } edge;

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void step_all(global particle *all, float half_width, float seconds, edge at_edge) {}
