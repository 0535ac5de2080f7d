"""The argument declarations that `verify --conformance` tries, in sections that build apart."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from kargs.inputs.device import Device, language_name
from kargs.model import SCALARS


class Case(NamedTuple):
    declaration: str
    """With `@` for the argument's name."""
    needs: tuple[str, ...] = ()
    """The lines that must come before it."""


class Section(NamedTuple):
    name: str
    cases: tuple[Case, ...]
    language: str
    lacks: str | None
    """What the device would need in order to build it."""


_LANES = ("", "2", "3", "4", "8", "16")
_SPACES = ("global", "local", "constant")
_SPELLINGS = (
    *("signed char", "unsigned char", "char unsigned", "short int", "signed short"),
    *("unsigned short", "unsigned short int", "signed", "signed int", "unsigned", "unsigned int"),
    *("long int", "signed long", "unsigned long", "long unsigned int"),
)
_NAMED = {
    "struct body": "struct body { float mass; int id; };",
    "union bits": "union bits { uint u; float f; };",
    "enum mode": "enum mode { FAST, EXACT };",
    "span": "typedef struct { int lo, hi; } span;",
    "pair_t": "typedef struct pair { char a; long b; } pair_t;",
    "toggle": "typedef enum { OFF, ON } toggle;",
    "ticket": "typedef unsigned int ticket;",
    "colour": "typedef float4 colour;",
    "fixed": "typedef const int fixed;",
    "shaky": "typedef volatile int shaky;",
}
_POINTER_TYPEDEFS = {
    "cursor": "typedef global float *cursor;",
    "reader": "typedef global const float *restrict reader;",
}
_ARRAYS = ("float @[]", "float @[8]", "const char16 @[]", "int @[restrict]", "float @[4][3]")
_IMAGES = ("image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t")
_PER_KERNEL = 8  # Every device allows this many constant or write_only arguments.


def sections(device: Device) -> Iterator[Section]:
    first = language_name(min(device.c_version, 120))
    second = "CL3.0" if 300 in device.c_versions else "CL2.0"
    has = {*device.extensions, *device.features, *["images"] * device.images}
    if device.c_version == 200 and not device.features:  # In 2.0 these are not optional.
        has |= {"__opencl_c_pipes", "__opencl_c_device_enqueue"}
        has |= {"__opencl_c_read_write_images"} if device.images else set()

    def section(name: str, cases: Iterable[Case], needs: str = "") -> Section:
        if needs.startswith("cl_"):
            pragma = f'_Pragma("OPENCL EXTENSION {needs} : enable")'
            cases = (case._replace(needs=(pragma, *case.needs)) for case in cases)
        language = second if needs.startswith("__opencl_c_") else first
        return Section(name, tuple(cases), language, needs if needs and needs not in has else None)

    yield section("scalars and vectors", _numbers(SCALARS.keys() - {"half", "double"}))
    yield section("qualifiers", _qualifiers())
    yield section("spellings", _spellings())
    yield section("records and typedefs", _named())
    yield section("double", _numbers(["double"]), "cl_khr_fp64")
    yield section("half", _numbers(["half"]), "cl_khr_fp16")
    images = [*_accessed(_IMAGES, "", "read_only", "write_only"), *_accessed(["image3d_t"], "")]
    images += [Case("sampler_t @"), Case("const sampler_t @")]
    images += [Case("picker @", ("typedef sampler_t picker;",))]
    yield section("images and samplers", images, "images")
    yield section(
        "written 3D images", _accessed(["image3d_t"], "write_only"), "cl_khr_3d_image_writes"
    )
    depth = _accessed(["image2d_depth_t", "image2d_array_depth_t"], "", "write_only")
    yield section("depth images", depth, "cl_khr_depth_images")
    both_ways = _accessed(_IMAGES, "read_write")
    yield section("read_write images", both_ways, "__opencl_c_read_write_images")
    pipes = _accessed(["pipe int", "pipe float4"], "", "read_only", "write_only")
    yield section("pipes", pipes, "__opencl_c_pipes")
    yield section("queues", [Case("queue_t @")], "__opencl_c_device_enqueue")


def program(cases: tuple[Case, ...]) -> tuple[str, list[tuple[Case, ...]]]:
    """Source that declares the cases, and the cases of each of its kernels."""
    groups = [cases[start : start + _PER_KERNEL] for start in range(0, len(cases), _PER_KERNEL)]
    lines = list(dict.fromkeys(line for case in cases for line in case.needs))
    for number, group in enumerate(groups):
        declared = (case.declaration.replace("@", f"arg{n}") for n, case in enumerate(group))
        lines.append(f"kernel void k{number}({', '.join(declared)}) {{}}")
    return " ".join(lines), groups


def _numbers(scalars: Iterable[str]) -> Iterator[Case]:
    for scalar, lanes, space in product(sorted(scalars), _LANES, ("", *_SPACES)):
        yield Case(f"{space} {scalar}{lanes} *@" if space else f"{scalar}{lanes} @")


def _qualifiers() -> Iterator[Case]:
    pointees = ("", "const ", "volatile ", "const volatile ")
    pointers = [pointee + last for pointee in pointees for last in ("", "restrict ")]
    for name in ("int", "float4"):
        for space, pointee, pointer in product(_SPACES, pointees, pointers):
            yield Case(f"{space} {pointee}{name} *{pointer}@")
        yield from (Case(f"{each}{name} @") for each in (*pointees[1:], "private "))
        for space in _SPACES:
            yield from (Case(f"__{space} {name} const *@"), Case(f"volatile {name} {space} *@"))


def _spellings() -> Iterator[Case]:
    for name in _SPELLINGS:
        yield from (Case(f"{name} @"), Case(f"global {name} *@"))
    yield from (Case(f"global {name} *@") for name in ("void", "const void", "half", "size_t"))
    yield from (Case(f"{space} {array}") for space, array in product(_SPACES, _ARRAYS))
    yield Case("global float (*@)[4]")
    yield from (Case(f"int {name}") for name in ("length", "_x", "a_long_name" * 12))


def _named() -> Iterator[Case]:
    for name, line in _NAMED.items():
        for form in ("{} @", "global {} *@", "local {} *restrict @", "constant {} *@"):
            yield Case(form.format(name), (line,))
    for name, line in _POINTER_TYPEDEFS.items():
        yield from (Case(f"{name} @", (line,)), Case(f"const {name} @", (line,)))


def _accessed(types: Iterable[str], *accesses: str) -> Iterator[Case]:
    """Each type with each access: as it is, through a typedef, and through two."""
    for name, access in product(types, accesses):
        written = f"{access} {name}".lstrip()
        alias = f"{name.removesuffix('_t').replace(' ', '_')}_{access or 'plain'}"
        once, twice = f"typedef {written} {alias};", f"typedef {alias} {alias}2;"
        yield from (Case(f"{written} @"), Case(f"{alias} @", (once,)))
        yield Case(f"{alias}2 @", (once, twice))
