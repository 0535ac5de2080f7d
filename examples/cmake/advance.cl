#include "particle.h"

kernel void advance(global particle *particles, float seconds)
{
    global particle *p = &particles[get_global_id(0)];
    p->position += p->velocity * seconds;
}
