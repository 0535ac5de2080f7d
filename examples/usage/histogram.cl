static void count(global uint *bin)
{
    atomic_inc(bin);
}

kernel void histogram(global uchar *pixels, global uint *bins, global uint *indices,
                      global uint *trace, uint offset)
{
    global uchar *row = pixels + offset;
    uint value = row[get_global_id(0)];
    count(&bins[value]);
    indices[get_global_id(0)] = value;
#ifdef TRACE
    trace[get_global_id(0)] = offset;
#endif
}
