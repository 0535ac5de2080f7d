typedef struct {
    char kind;
    float3 position;
    float3 velocity;
} particle;
