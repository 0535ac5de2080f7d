"""An OpenCL host in a few calls, for scripts that are recorded. It opens the loader with dlopen."""

import ctypes
import os
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")
for name in ("Context", "ProgramWithSource", "ProgramWithBinary"):
    getattr(cl, f"clCreate{name}").restype = c_void_p
cl.clLinkProgram.restype = c_void_p
ALL_DEVICES, BINARY_SIZES, BINARIES = c_uint64(0xFFFFFFFF), 0x1165, 0x1166


def array(kind, items):
    return (kind * len(items))(*items) if items else None


def build_on_mock_driver(device, answers, build):
    """Puts the layer over a driver with these answers to clGetProgramInfo, and this build."""

    @ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, c_size_t, c_void_p, ctypes.POINTER(c_size_t))
    def get_program_info(_, query, room, value, size):
        answer = answers.get(query, b"")
        if value:
            ctypes.memmove(value, answer, room)
        if size:
            size[0] = len(answer)
        return 0

    Build = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, *[c_void_p] * 4)
    functions = {1: cl.clGetPlatformInfo, 3: cl.clGetDeviceInfo, 32: get_program_info}
    functions[30] = Build(lambda *_: build())
    table = array(c_void_p, [ctypes.cast(functions.get(n), c_void_p) for n in range(100)])
    hooks = ctypes.POINTER(c_void_p)()
    ctypes.CDLL(os.environ["OPENCL_LAYERS"]).clInitLayer(100, table, byref(c_uint()), byref(hooks))
    assert Build(hooks[30])(1, 1, byref(device), None, None, None) == 0


class Host:
    def __init__(self, platform=0):
        platforms, self.device = (c_void_p * 2)(), c_void_p()
        assert cl.clGetPlatformIDs(2, platforms, byref(c_uint())) == 0
        cl.clGetDeviceIDs(c_void_p(platforms[platform]), ALL_DEVICES, 1, byref(self.device), None)
        self.context = c_void_p(cl.clCreateContext(None, 1, byref(self.device), None, None, None))

    def program(self, *texts):
        strings = array(c_char_p, [t.encode(errors="surrogateescape") for t in texts])
        return c_void_p(cl.clCreateProgramWithSource(self.context, len(texts), strings, None, None))

    def build(self, *texts, options="", fails=False):
        program = self.program(*texts)
        status = cl.clBuildProgram(program, 0, None, os.fsencode(options), None, None)
        assert bool(status) == fails, status
        return program

    def compile(self, text, options="", headers=()):
        program = self.program(text)
        names = array(c_char_p, [name.encode() for name, _ in headers])
        programs = array(c_void_p, [self.program(text) for _, text in headers])
        status = cl.clCompileProgram(
            program,
            1,
            byref(self.device),
            options.encode(),
            len(headers),
            programs,
            names,
            None,
            None,
        )
        assert status == 0, status
        return program

    def link(self, *programs, options=""):
        status, inputs = c_int(1), array(c_void_p, programs)
        linked = cl.clLinkProgram(
            *(self.context, 1, byref(self.device), options.encode(), len(programs), inputs),
            *(None, None, byref(status)),
        )
        assert status.value == 0, status
        return c_void_p(linked)

    def binary(self, program):
        size = c_size_t()
        cl.clGetProgramInfo(program, BINARY_SIZES, c_size_t(8), byref(size), None)
        data = ctypes.create_string_buffer(size.value)
        cl.clGetProgramInfo(program, BINARIES, c_size_t(8), byref(ctypes.pointer(data)), None)
        return data.raw

    def build_binary(self, data):
        size, binary = c_size_t(len(data)), c_char_p(data)
        program = cl.clCreateProgramWithBinary(
            self.context, 1, byref(self.device), byref(size), byref(binary), None, None
        )
        assert cl.clBuildProgram(c_void_p(program), 0, None, None, None, None) == 0
