// Runs awkward.cl's kernel through its bindings, and prints what comes back.
mod awkward;
use awkward::*;
use std::ffi::{c_char, c_void, CString};
use std::ptr::{null, null_mut};

type Raw = *mut c_void;
// A handle as a crate might declare it: not a void pointer.
enum OtherCratesKernel {}

#[link(name = "OpenCL")]
unsafe extern "system" {
    fn clGetPlatformIDs(n: u32, found: *mut Raw, count: Raw) -> i32;
    fn clGetDeviceIDs(platform: Raw, kind: u64, n: u32, found: *mut Raw, count: Raw) -> i32;
    fn clCreateContext(with: Raw, n: u32, devices: *const Raw, f: Raw, data: Raw, e: Raw) -> Raw;
    fn clCreateCommandQueueWithProperties(context: Raw, device: Raw, with: Raw, e: Raw) -> Raw;
    fn clCreateProgramWithSource(c: Raw, n: u32, s: *const *const c_char, l: Raw, e: Raw) -> Raw;
    fn clBuildProgram(p: Raw, n: u32, devices: Raw, with: *const c_char, f: Raw, d: Raw) -> i32;
    fn clCreateKernel(program: Raw, name: *const c_char, e: Raw) -> *mut OtherCratesKernel;
    fn clCreateBuffer(context: Raw, flags: u64, size: usize, data: Raw, e: Raw) -> Raw;
    fn clEnqueueNDRangeKernel(
        queue: Raw, kernel: *mut OtherCratesKernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, n: u32, wait: Raw, event: Raw,
    ) -> i32;
    fn clEnqueueReadBuffer(
        queue: Raw, from: Raw, block: u32, offset: usize, size: usize, to: Raw,
        n: u32, wait: Raw, event: Raw,
    ) -> i32;
}

fn filled(first: u8) -> awkward_t {
    let mut count = first - 1;
    macro_rules! n { () => {{ count += 1; count as _ }}; }
    let mut a = awkward_t {
        c: n!(), l: n!(), s: [n!(), n!(), n!()], d: n!(),
        f3: float3([n!(), n!(), n!()]), u3: uchar3([n!(), n!(), n!()]),
        markers: [
            marker { tag: n!(), pos: float3([0.0, 0.0, n!()]), ..Default::default() },
            marker { tag: n!(), pos: float3([n!(), 0.0, 0.0]), ..Default::default() },
        ],
        t: tight {
            c: n!(), i: Unaligned(n!()), v: Unaligned(float2([0.0, n!()])),
            m: Unaligned(marker { tag: n!(), pos: float3([0.0, n!(), 0.0]), ..Default::default() }),
        },
        n: snug { c: n!(), l: Unaligned(n!()), ..Default::default() },
        b: bits { b: [0, 0, 0, 0, n!()] },
        pace: n!(),
        ..Default::default()
    };
    (a.anon11.anon1.low, a.anon11.anon1.high) = (n!(), n!());
    (a.grid[0][1], a.grid[1][2], a.wide.0[0], a.wide.0[7]) = (n!(), n!(), n!(), n!());
    (a.class, a.type_) = (n!(), n!());
    a
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = CString::new(std::env::args().nth(1).unwrap())?;
    let (mut pair, mut out) = ([filled(100), filled(34)], [0f64; 71]);
    let (pair_size, out_size) = (size_of_val(&pair), size_of_val(&out));
    let (pair_data, out_data) = (pair.as_mut_ptr().cast(), out.as_mut_ptr().cast());
    let no = null_mut();
    unsafe {
        let (mut platform, mut device) = (no, no);
        assert_eq!(clGetPlatformIDs(1, &mut platform, no), 0);
        assert_eq!(clGetDeviceIDs(platform, 0xFFFFFFFF, 1, &mut device, no), 0);
        let context = clCreateContext(no, 1, &device, no, no, no);
        let queue = clCreateCommandQueueWithProperties(context, device, no, no);
        let program = clCreateProgramWithSource(context, 1, &source.as_ptr(), no, no);
        assert_eq!(clBuildProgram(program, 0, no, c"".as_ptr(), no, no), 0);
        let raw = clCreateKernel(program, c"echo".as_ptr(), no);
        let pair_mem = clCreateBuffer(context, 1 << 5, pair_size, pair_data, no);
        let out_mem = clCreateBuffer(context, 1, out_size, no, no);

        let kernel = Kernel::from_raw(raw);
        let (p, o) = (Buffer::from_raw(pair_mem), Buffer::<f64>::from_raw(out_mem));
        let vector = float3([0.0, 0.0, 2.5]);
        let refused = echo_set_args(kernel, filled(1), p, o, 0, -3, vector, SLOW, 0).unwrap_err();
        println!("{} {} {} {}", refused.kernel, refused.argument, refused.index, refused.code);

        // The first stage sets all, some of them wrongly, and the second mends those.
        echo_set_args(kernel, filled(9), p, o, 8, 0, vector, SLOW, 1 << 40)?;
        assert_eq!(echo_set_scratch(kernel, 0), Err(refused));
        echo_set_scratch(kernel, 16)?;
        echo_set_value(kernel, filled(1))?;
        echo_set_out(kernel, o)?;
        echo_set_small(kernel, -3)?;
        let (global, local) = ([2, 1, 1], echo_local_size);
        let (global, local) = (global.as_ptr(), local.as_ptr());
        assert_eq!(clEnqueueNDRangeKernel(queue, raw, 3, null(), global, local, 0, no, no), 0);
        assert_eq!(clEnqueueReadBuffer(queue, out_mem, 1, 0, out_size, out_data, 0, no, no), 0);
        assert_eq!(clEnqueueReadBuffer(queue, pair_mem, 1, 0, pair_size, pair_data, 0, no, no), 0);
    }
    out.iter().for_each(|each| print!("{each:.1} "));
    println!("{} {}", { pair[0].n.l.0 }, pair[0].type_);
    Ok(())
}
