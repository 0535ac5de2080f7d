kernel void fast(global REAL *data, REAL factor)
{
    data[get_global_id(0)] *= factor;
}
