kernel void axpy(real a, global const real *x, global real *y) { *y += a * *x; }
