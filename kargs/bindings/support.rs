/// The signature of `clSetKernelArg`.
pub type SetKernelArg = unsafe extern "system" fn(*mut c_void, u32, usize, *const c_void) -> i32;

unsafe extern "system" {
    fn clSetKernelArg(kernel: *mut c_void, index: u32, size: usize, value: *const c_void) -> i32;
}

/// A borrowed `cl_kernel`.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    raw: *mut c_void,
    set_kernel_arg: SetKernelArg,
}

impl Kernel {
    /// For a program that links OpenCL.
    ///
    /// # Safety
    /// `raw` is a `cl_kernel` that outlives this value, and no other thread sets its arguments.
    pub unsafe fn from_raw<H>(raw: *mut H) -> Self {
        Self { raw: raw.cast(), set_kernel_arg: clSetKernelArg }
    }

    /// For a program that loads OpenCL at run time.
    ///
    /// # Safety
    /// As for `from_raw`, and `set_kernel_arg` is OpenCL's `clSetKernelArg`.
    pub unsafe fn from_raw_with<H>(raw: *mut H, set_kernel_arg: SetKernelArg) -> Self {
        Self { raw: raw.cast(), set_kernel_arg }
    }

    fn set_all(self, kernel: &'static str, all: &[RawArg]) -> Result<(), ArgError> {
        (0..).zip(all).try_for_each(|(index, &raw)| self.set_one(kernel, index, raw))
    }

    fn set_one(self, kernel: &'static str, index: u32, raw: RawArg) -> Result<(), ArgError> {
        let (argument, size, value) = raw;
        match unsafe { (self.set_kernel_arg)(self.raw, index, size, value) } {
            0 => Ok(()),
            code => Err(ArgError { kernel, argument, index, code }),
        }
    }
}

type RawArg = (&'static str, usize, *const c_void);

fn raw_value<T>(name: &'static str, value: &T) -> RawArg {
    (name, core::mem::size_of::<T>(), (value as *const T).cast())
}

fn raw_local(name: &'static str, bytes: usize) -> RawArg {
    (name, bytes, core::ptr::null())
}

/// The argument that the driver refused, and its error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgError {
    pub kernel: &'static str,
    pub argument: &'static str,
    pub index: u32,
    pub code: i32,
}

impl core::fmt::Display for ArgError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}: argument '{}': OpenCL error {}", self.kernel, self.argument, self.code)
    }
}

impl core::error::Error for ArgError {}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident $(<$t:ident>)?) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name$(<$t>)?(*mut c_void, core::marker::PhantomData<($($t,)?)>);

        impl$(<$t>)? $name$(<$t>)? {
            /// # Safety
            /// `raw` is a handle of this kind that outlives this value, or null where OpenCL allows.
            pub unsafe fn from_raw<H>(raw: *mut H) -> Self {
                Self(raw.cast(), core::marker::PhantomData)
            }
        }
    };
}

handle!(/** A borrowed `cl_mem` that holds `T`s; `()` where the kernel does not say. */ Buffer<T>);
handle!(/** A borrowed `cl_mem` that is an image. */ Image);
handle!(/** A borrowed `cl_mem` that is a pipe. */ Pipe);
handle!(/** A borrowed `cl_sampler`. */ Sampler);
handle!(/** A borrowed `cl_command_queue` on the device. */ Queue);

/// A field that is not at its type's alignment. Read and write it whole, as `field.0`.
#[repr(C, packed)]
#[derive(Clone, Copy, Debug)]
pub struct Unaligned<T: Copy>(pub T);

/// The bits of an IEEE 754 binary16.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct half(pub u16);
