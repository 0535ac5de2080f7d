#include "particle.h"

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void step_all(global particle *particles, float seconds, float half_width, edge at_edge) {
    global particle *p = particles + get_global_id(0);
    p->position += p->velocity * seconds;
    if (fabs(p->position.x) > half_width) {
        if (at_edge == EDGE_WRAP)
            p->position.x -= copysign(2 * half_width, p->position.x);
        else
            p->velocity.x = -p->velocity.x;
    }
}
