typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} particle;

typedef enum { EDGE_WRAP, EDGE_BOUNCE } edge;
