"""A plan as one header, for C11 and C++17."""

from collections.abc import Container, Iterator
from zlib import crc32

from kargs.bindings.forms import dimensions
from kargs.bindings.names import Language, identifier, one_of, quoted
from kargs.bindings.plan import Enum, Layout, Member, Parameter, Plan, Setter
from kargs.bindings.printing import bracketed, commented, indented, opening, signature, support
from kargs.model import Type

# Keywords of either language, macros that the includes or the compiler define, and cl.h's types.
_ANYWHERE = r"""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
    _(Alignas|Alignof|Atomic|BitInt|Bool|Complex|Countof|Exit|Generic|Imaginary|Noreturn|Pragma)
    _(Static_assert|Thread_local|(Float|Decimal)\d+x?|Nonnull|Null\w+|Accum|Fract|Sat)
    linux unix i386 errno stdin stdout stderr complex noreturn near far EOF NULL size_t
    (BIG|LITTLE|PDP)_ENDIAN BYTE_ORDER EXIT_(FAILURE|SUCCESS) FD_SETSIZE MB_CUR_MAX NFDBITS RAND_MAX
    (U?INT(_FAST|_LEAST)?(\d+|PTR|MAX)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MAX|MIN|WIDTH)
    W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|UNTRACED) CL_\w+ KARGS_\w+ kargs_\w+
    cl_(u?(char|short|int|long)|half|float|double)\d* cl_(mem|sampler|kernel|command_queue)
"""
# What cl.h declares, with the <stdlib.h> that it brings in on x86; and a few more from libc.
_DECLARED = r"""
    _?cl_\w+ cl[A-Z]\w* std main pthread_\w+ u?_?int(_fast|_least)?(\d+|ptr|max)_t
    (blkcnt|blksize|caddr|clock|clockid|comparison_fn|daddr|dev|l*div|fsblkcnt|fsfilcnt)(64)?_t
    (fsid|[gpu]?id|ino|key|locale|l?off|max_align|mode|nlink|nullptr|ptrdiff)(64)?_t
    ((u_)?quad|register|sigset|ssize|s?useconds|timer?)_t u_(char|int|long|short)
    fd_mask fd_set timespec timeval uint ulong ushort a64l l64a abort l*abs aligned_alloc alloca
    arc4random\w* (at_)?quick_exit atexit ato(f|i|ll?) bsearch (c|m|re|v)alloc reallocarray
    canonicalize_file_name (clear|get|put|set|unset|secure_get)env l*div q?[efg]cvt(_r)? exit free
    [dejlmns]rand48(_r|_data)? (seed|lcong)48(_r)? s?rand(om)?(_r|_data)? (init|set)state(_r)?
    getloadavg getpt getsubopt grantpt unlockpt mblen mbstowcs mbtowc wcstombs wctomb on_exit
    mk[dos]*temps?(64)? posix_(memalign|openpt) p?select ptsname(_r)? qsort(_r)? realpath rpmatch
    str(to|from)(u?(ll?|q)|l?d|f(\d+x?)?)(_l)? system
    FILE clock index link read remove rename signal sync time tm write [jy][01n]
"""
_anywhere = one_of(_ANYWHERE)
_IN_SETTERS = " kernel failure clSetKernelArg"
LANGUAGE = Language(one_of(_ANYWHERE + _DECLARED), _anywhere, one_of(_ANYWHERE + _IN_SETTERS))

_USAGE = """\
Structs have the device's layout on any host. Each kernel has a setter for all its arguments:

    kargs_failure failure;
    cl_int error = NAME_set_args(kernel, ARGUMENTS..., &failure);
    if (error != CL_SUCCESS)
        fprintf(stderr, "%s: %s: error %d\\n", failure.kernel, failure.argument, error);

The last argument may be NULL. To set arguments in stages, each has a setter of its own:

    error = NAME_set_ARGUMENT(kernel, value);

A local pointer is given as its size in bytes. A kernel with a required work-group size has
NAME_local_size too, for clEnqueueNDRangeKernel."""
_HANDLES = {"local": "size_t", "sampler": "cl_sampler", "queue": "cl_command_queue"}
_END = "#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif"


def render(plan: Plan) -> str:
    parts = [support("support.h").rstrip()]
    parts += [_once(each, _enum(each)) for each in plan.enums]
    parts += [_once(each, _record(plan, each)) for each in plan.layouts]
    parts += [_setter(plan, each) for each in plan.setters]
    body = "\n\n".join([*parts, _END])
    guard = _guard("HEADER", body)
    top = "/*" + opening(plan, _USAGE, " * ")[2:] + "\n */"
    return f"{top}\n\n#ifndef {guard}\n#define {guard}\n\n{body}\n\n#endif /* {guard} */\n"


def _guard(name: str, text: str) -> str:
    """Equal definitions from two headers merge, and unequal ones are the compiler's error."""
    return f"KARGS_{identifier(name).upper()}_{crc32(text.encode()):08X}"


def _once(record: Enum | Layout, text: str) -> str:
    guard = _guard(record.name, text)
    aliases = "".join(f"\ntypedef {record.name} {alias};" for alias in record.aliases)
    return f"#ifndef {guard}\n#define {guard}\n{text}\n#endif{aliases}"


def _enum(enum: Enum) -> str:
    """An integer and constants, since the size of a C enum is the host compiler's choice."""
    lines = [f"typedef cl_{enum.integer.name} {enum.name};"]
    if enum.enumerators and all(abs(value) < 2**31 for _, value in enum.enumerators):
        items = [f"{name} = {value}" for name, value in enum.enumerators]
        return "\n".join([*lines, "enum {", indented(",\n".join(items)), "};"])
    for name, value in enum.enumerators:
        literal = "CL_LONG_MIN" if value == -(2**63) else f"{value}{'U' * (value > 0)}LL"
        lines.append(f"static const {enum.name} {name} = {literal};")
    return "\n".join(lines)


def _record(plan: Plan, layout: Layout) -> str:
    name, fields = layout.name, list(layout.fields())
    packed = any(member.misaligned for member in _members(layout))
    natural = 1 if packed else max((_align_on_any_host(form) for _, form in fields), default=1)
    aligned = f"KARGS_ALIGNED({layout.align}) " if layout.align > natural else ""
    body = _body(plan, layout, {member.name for member, _ in fields})
    lines = [f"typedef {layout.kind} {aligned}{name} {body} {name};"]
    if packed:
        lines = ["#pragma pack(push, 1)", *lines, "#pragma pack(pop)"]
    facts = [f"sizeof({name}) == {layout.size}", f"KARGS_ALIGNOF({name}) == {layout.align}"]
    facts += [f"offsetof({name}, {member.name}) == {member.offset}" for member, _ in fields]
    return "\n".join([*lines, *(f"KARGS_ASSERT({fact});" for fact in facts)])


def _members(layout: Layout) -> Iterator[Member]:
    for member in layout.members:
        yield member
        if isinstance(member.form, Layout):
            yield from _members(member.form)


def _align_on_any_host(form: Type) -> int:
    """32-bit x86 aligns cl_long to 4, and MSVC aligns a vector as its lanes."""
    while form.element:
        form = form.element
    return (form.align or 1) if form.record else min(form.size or 1, 4)


def _body(plan: Plan, layout: Layout, hidden: Container[str]) -> str:
    lines = []
    for member in layout.members:
        if member.form is None:
            lines.append(f"cl_uchar {member.name}[{member.size}];")
        elif isinstance(member.form, Layout):
            lines.append(f"{member.form.kind} {_body(plan, member.form, hidden)};")
        else:
            note = f" /* {member.note} */" if member.note else ""
            lines.append(f"{_declare(plan, member.form, member.name, hidden)};{note}")
    return "{\n" + indented("\n".join(lines)) + "\n}"


def _declare(plan: Plan, form: Type, name: str, hidden: Container[str]) -> str:
    """`hidden` are the names beside it, which may hide a typedef: `mode mode`."""
    form, lengths = dimensions(form)
    # The host's cl_bool has 4 bytes, and the device's bool has one.
    spelled = "cl_uchar" if form.kind == "bool" else f"cl_{form.name}"
    if form.record:
        spelled = plan.names[form.record]
        if spelled in hidden:
            spelled = f"cl_{form.element}" if form.kind == "enum" else f"{form.kind} {spelled}"
    return f"{spelled} {name}" + "".join(f"[{length}]" for length in lengths)


def _setter(plan: Plan, setter: Setter) -> str:
    names = {parameter.name for parameter in setter.parameters}
    parameters = [_parameter(plan, each, names) for each in setter.parameters]
    parameters = ["cl_kernel kernel", *parameters, "kargs_failure *failure"]
    rows = "".join(f"    {_row(parameter)},\n" for parameter in setter.parameters)
    table = f"const kargs_argument kargs_all[] = {{\n{rows}}};\n" if rows else ""
    passed = f"{_string(setter.kernel.name)}, {'kargs_all' if rows else 'NULL'}, {len(names)}"
    lines = [
        "/*" + commented(signature(setter, 6), " * ")[2:] + " */",
        bracketed(f"static inline cl_int {setter.name}(", parameters, ")", last=""),
        "{",
        indented(f"{table}return kargs_set(kernel, {passed}, failure);"),
        "}",
    ]
    if size := setter.kernel.attributes.reqd_work_group_size:
        lines.append(f"static const size_t {setter.local_size_name}[3] = {{{str(size)[1:-1]}}};")
    for index, each in enumerate(setter.parameters):
        own = ["cl_kernel kernel", _parameter(plan, each, {each.name})]
        lines += [
            "",
            bracketed(f"static inline cl_int {each.setter_name}(", own, ")", last=""),
            f"{{\n    return clSetKernelArg(kernel, {index}, {_size_and_value(each)});\n}}",
        ]
    return "\n".join(lines)


def _parameter(plan: Plan, parameter: Parameter, hidden: Container[str]) -> str:
    if parameter.form and parameter.argument.kind == "value":
        return _declare(plan, parameter.form, parameter.name, hidden)
    return f"{_HANDLES.get(str(parameter.argument.kind), 'cl_mem')} {parameter.name}"


def _size_and_value(parameter: Parameter) -> str:
    name = parameter.name
    return f"{name}, NULL" if parameter.argument.kind == "local" else f"sizeof {name}, &{name}"


def _row(parameter: Parameter) -> str:
    return f"{{{_string(parameter.label)}, {_size_and_value(parameter)}}}"


def _string(text: str) -> str:
    return quoted(text, lambda c: "".join(f"\\{b:03o}" for b in c.encode(errors="replace")))
