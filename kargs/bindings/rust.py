"""A plan as one Rust file, which needs only `core`."""

from collections.abc import Iterator

from kargs.bindings.forms import dimensions
from kargs.bindings.names import Language, one_of, quoted
from kargs.bindings.plan import Enum, Layout, Member, Parameter, Plan, Setter
from kargs.bindings.printing import bracketed, commented, indented, opening, signature, support
from kargs.frozen import replace
from kargs.model import Type

_KEYWORDS = """
    abstract as async await become box break const continue crate do dyn else enum extern false
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self
    Self static struct super trait true try type typeof unsafe unsized use virtual where while yield
"""
# A parameter is a pattern, so it cannot be named as a constant or a tuple struct is.
_VALUES = r"""
    Ok Err Some None Buffer Image Pipe Sampler Queue Unaligned half raw_value raw_local kernel
    (u?(char|short|int|long)|half|float|double)(2|3|4|8|16)
"""
# The types that support.rs uses, and its variables, which a constant would turn into patterns.
_TYPES = r"""
    [iu](8|16|32|64|size) f32 f64 str bool core std rustfmt c_void Result Default Clone Copy Debug
    Kernel ArgError RawArg SetKernelArg clSetKernelArg offset_of size_of align_of zeroed
    all argument bytes code f index name raw set_kernel_arg size value
"""
LANGUAGE = Language(
    one_of(_KEYWORDS + _VALUES + _TYPES),
    one_of(_KEYWORDS),
    one_of(_KEYWORDS + _VALUES),
    parameters_hide_constants=False,
)

_USAGE = """\
Use it as a module or through include!, with Rust 1.82 or later. Structs have the device's
layout; `..Default::default()` fills their padding. Each kernel has a setter for all its
arguments, which takes any crate's raw handles:

    let kernel = unsafe { Kernel::from_raw(raw_kernel) };
    let data = unsafe { Buffer::<f32>::from_raw(raw_mem) };
    NAME_set_args(kernel, data, 2.0)?;

To set arguments in stages, each has a setter of its own: NAME_set_ARGUMENT(kernel, value).
A local pointer is given as its size in bytes. A kernel with a required work-group size has
NAME_local_size too, for clEnqueueNDRangeKernel."""
_ALLOWED = (
    "#[allow(dead_code, unused_imports, nonstandard_style, clashing_extern_declarations)]\n"
    "#[allow(clippy::all)]\n#[rustfmt::skip]"
)


def render(plan: Plan) -> str:
    layouts = [inner for layout in plan.layouts for inner in _with_anonymous(layout)]
    forms = [member.form for layout in layouts for member in layout.members]
    forms += [parameter.form for setter in plan.setters for parameter in setter.parameters]
    used = {dimensions(form)[0] for form in forms if isinstance(form, Type)}
    vectors = sorted((form for form in used if form.kind == "vector"), key=str)
    parts = [_vector(plan, form) for form in vectors]
    parts += [_enum(plan, each) for each in plan.enums]
    parts += [_record(plan, each) for each in layouts]
    parts += [_setter(plan, each) for each in plan.setters]
    imports = (
        "use self::core::ffi::c_void;\nuse self::core::mem::{align_of, offset_of, size_of, zeroed};"
    )
    body = indented("\n\n".join([f"extern crate core;\n{imports}", *parts, support("support.rs")]))
    # Lints can be allowed for a whole file only from inside it, which include! refuses.
    module = f"{plan.prefix}kargs_bindings"
    return (
        f"{opening(plan, _USAGE, '// ')}\n\n#[allow(unused_imports, ambiguous_glob_reexports)]\n"
        f"pub use self::{module}::*;\n\n{_ALLOWED}\npub mod {module} {{\n{body}}}\n"
    )


def _with_anonymous(layout: Layout) -> Iterator[Layout]:
    for member in layout.members:
        if isinstance(member.form, Layout):
            yield from _with_anonymous(member.form)
    yield layout


def _spelled(plan: Plan, form: Type) -> str:
    form, lengths = dimensions(form)
    if form.record:
        text = plan.names[form.record]
    elif form.kind == "vector" or form.name == "half":
        text = str(form.name)
    else:  # A bool is a u8, since the device may leave any byte in it.
        letter = "f" if form.kind == "float" else "i" if form.signed else "u"
        text = f"{letter}{(form.size or 0) * 8}"
    return "[" * len(lengths) + text + "".join(f"; {length}]" for length in reversed(lengths))


def _vector(plan: Plan, form: Type) -> str:
    lanes = _spelled(plan, replace(form, kind="array"))
    return (
        f"#[repr(C, align({form.align}))]\n#[derive(Clone, Copy, Debug, Default, PartialEq)]\n"
        f"pub struct {form.name}(pub {lanes});\n"
        f"const _: () = assert!(size_of::<{form.name}>() == {form.size});"
    )


def _aliases(record: Enum | Layout) -> list[str]:
    return [f"pub type {alias} = {record.name};" for alias in record.aliases]


def _enum(plan: Plan, enum: Enum) -> str:
    """An integer and constants: a Rust enum may hold no value that it does not list."""
    lines = [f"pub type {enum.name} = {_spelled(plan, enum.integer)};", *_aliases(enum)]
    lines += [f"pub const {name}: {enum.name} = {value};" for name, value in enum.enumerators]
    return "\n".join(lines)


def _record(plan: Plan, layout: Layout) -> str:
    name, union = layout.name, layout.kind == "union"
    facts = [f"size_of::<{name}>() == {layout.size}", f"align_of::<{name}>() == {layout.align}"]
    facts += [f"offset_of!({name}, {m.name}) == {m.offset}" for m in layout.members if m.form]
    lines = [
        f"#[repr(C, align({layout.align}))]",
        f"#[derive(Clone, Copy{'' if union else ', Debug'})]",
        f"pub {layout.kind} {name} {{",
        *(f"    {_field(plan, member)}" for member in layout.members),
        "}",
        *_aliases(layout),
        f"impl Default for {name} {{",
        "    fn default() -> Self { unsafe { zeroed() } }",
        "}",
    ]
    if union:
        lines += [
            f"impl core::fmt::Debug for {name} {{",
            "    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {",
            f'        f.debug_struct("{name}").finish_non_exhaustive()',
            "    }",
            "}",
        ]
    return "\n".join([*lines, "const _: () = {", *(f"    assert!({f});" for f in facts), "};"])


def _field(plan: Plan, member: Member) -> str:
    if member.form is None:
        spelled = f"[u8; {member.size}]"
    else:
        spelled = (
            member.form.name if isinstance(member.form, Layout) else _spelled(plan, member.form)
        )
    if member.misaligned:  # repr(packed) would refuse both an alignment and a vector field.
        spelled = f"Unaligned<{spelled}>"
    return f"pub {member.name}: {spelled}," + (f" // {member.note}" if member.note else "")


def _setter(plan: Plan, setter: Setter) -> str:
    parameters = [f"{each.name}: {_parameter_type(plan, each)}" for each in setter.parameters]
    rows = [
        f"raw_local({_string(each.label)}, {each.name})"
        if each.argument.kind == "local"
        else f"raw_value({_string(each.label)}, &{each.name})"
        for each in setter.parameters
    ]
    start, end = f"pub fn {setter.name}(", ") -> Result<(), ArgError> {"
    lines = [
        commented(["```text", *signature(setter, 8), "```"], "/// "),
        bracketed(start, ["kernel: Kernel", *parameters], end, 4),
        indented(bracketed(f"kernel.set_all({_string(setter.kernel.name)}, &[", rows, "])", 8)),
        "}",
    ]
    if size := setter.kernel.attributes.reqd_work_group_size:
        lines.append(f"pub const {setter.local_size_name}: [usize; 3] = {list(size)};")
    for index, each in enumerate(setter.parameters):
        own = ["kernel: Kernel", parameters[index]]
        passed = [_string(setter.kernel.name), str(index), rows[index]]
        lines += [
            "",
            f"/// Sets `{each.declaration}`.",
            bracketed(f"pub fn {each.setter_name}(", own, end, 4),
            indented(bracketed("kernel.set_one(", passed, ")", 8)),
            "}",
        ]
    return "\n".join(lines)


def _parameter_type(plan: Plan, parameter: Parameter) -> str:
    kind = str(parameter.argument.kind)
    form = _spelled(plan, parameter.form) if parameter.form else "()"
    return {"value": form, "buffer": f"Buffer<{form}>", "local": "usize"}.get(kind, kind.title())


def _string(text: str) -> str:
    return quoted(text.encode(errors="replace").decode(), lambda c: f"\\u{{{ord(c):x}}}")
