typedef write_only image2d_t canvas;
typedef canvas layer;

kernel void clear(layer out) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), 0.0f);
}
