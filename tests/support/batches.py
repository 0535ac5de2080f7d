"""Seeded random batches of sources that lean on the preprocessor, and share their first lines."""

import random

# Each kind of piece has a list of plain ones, and a list of risks that could fool a shortcut.
HEADERS = (
    [
        "typedef struct { char a; int b; } shared_t;",
        "#pragma once\nstruct once { T a; char b; };",
        "#ifndef GUARD\n#define GUARD\nint helper(int x) { return x + 1; }\n#endif",
        "#undef T\n#define T short",
        "#undef KERNEL\n#define KERNEL __kernel",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "#pragma pack(push, 1)\nstruct tight { char a; long b; };\n#pragma pack(pop)",
    ],
    [
        "#pragma pack(2)",
        "#pragma options align=packed",
        "#pragma ms_struct on",
        "#pragma redefine_extname k0 renamed",
        '#pragma push_macro("T")\n#undef T\n#define T long',
        "enum { FIRST_COUNT = __COUNTER__ };",
        "typedef char uint __attribute__((aligned(16)));",
        "#warning from a header",
        '#pragma clang diagnostic ignored "-Weverything"\n#ifdef kernel\n#undef T\n#endif',
        "#pragma GCC system_header\n#ifndef __kernel\n#undef T\n#define T uchar\n#endif",
        "#pragma clang deprecated(T)",
        "#pragma clang attribute push (__attribute__((overloadable)), apply_to = function)",
        "kernel void from_header(T x) {}",
        "__attribute__((vec_type_hint(int2))) kernel void k0(T a, global struct s *p);",
        "typedef global struct { int a; } *unnamed_t;\n#undef T\n#define T unnamed_t",
        "void left_open(void) { if (1) {",
        '#include "../shared/h0.h"',
        '#ifndef AGAIN\n#define AGAIN\n#include "2.cl"\n#endif',
        'R"(\ntypedef long raw_t;\n)"',
        "void packs(void) {\n#pragma pack(1)\n}",
    ],
)
FIRST_LINES = (
    ["#define WIDE 1", "#undef WIDE", "#ifdef WIDE\n#define W long\n#else\n#define W char\n#endif"],
    [
        "#if __LINE__ % 2\n#undef T\n#define T ushort\n#endif",
        "#if HERE % 2\n#undef T\n#define T ulong\n#endif",
        "#define QUOTE '\"'",
        "#define LONG \\\n 1",
        "#define T float",
    ],
)
COMMENTS = (
    ["", "", "\n", "// a kernel's (comment\n", "/* { \n #pragma pack(1) */\n"],
    ["// joined \\\n", "// joined ??/\n", "/* /* nested */\n", "/* ends *\\\n/\n", "\f"],
)
STATEMENTS = (
    [
        "int pack = 1, align = 2;",
        "\n#pragma unroll\nfor (int i = 0; i < 2; i++) {}",
        "OPEN CLOSE",
        "\n#ifdef WIDE\nif (1) {\n#else\nif (0) {\n#endif\n}",
        "char c = '}'; /* } */",
        "int n = __COUNTER__;",
        "\n#undef LATER\n#define LATER double\n",
        "1 == 2;",
    ],
    [
        "OPEN",
        "CLOSE",
        "{",
        "}",
        "\n#if 1\n{\n#else\n}\n#endif\n",
        "abs(1;",
        "\n#warning in a body\n",
        "vendor_call();",
        "vendor_t x = (vendor_t)0;",
        "\n#pragma pack(1)\n",
        "\n# /**/ pragma /**/ pa\\\nck(1)\n",
        "\n%:pragma pack(2)\n",
        "\n??=pragma align=packed\n",
        "PRAGMA(pack(1))",
        '\n#include "pack.h"\n',
        "\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
        "\n#pragma redefine_extname k1 other\n",
        "extern kernel void k0(T, global struct s *);",
        "} inline void lacking(void); void calls(void) { lacking();",
    ],
)
DECLARATIONS = (
    [
        "struct s { char a; T b; };",
        "struct s { char a[__LINE__]; int b; };",
        "#pragma pack(push, 2)\n\nstruct s { char a; int b; };\n#pragma pack(pop)",
        "struct s { char a[__COUNTER__ + 1]; long b; };",
        "struct s { char a[sizeof(__FILE__)]; int b; };",
        "struct s { char a;\n#ifdef WIDE\nlong b;\n#endif\nint c; };",
    ],
    [
        "struct s { char a[sizeof(STRING(kernel))]; };",
        "struct s { char a[sizeof(STRING(KERNEL))]; };",
        "struct s { char a[sizeof(__BASE_FILE__) + __INCLUDE_LEVEL__]; };",
        "struct s {\n#ifdef kernel\nlong a;\n#endif\nchar b; };",
        "struct s {\n#if !defined ( __kernel )\nlong a;\n#endif\nchar b; };",
        '#pragma pop_macro("T")\nstruct s { T a; };',
        '#if __has_include("h0.h")\nstruct s { long a; };\n#endif',
        "#define kernel __kernel\nstruct s { int a; };",
        '#line 500 "h0.h"\nstruct s { char a[__LINE__]; };',
        "struct s { half a; };\nvoid takes(half h);",
        "#pragma once\nstruct s { int a; };",
    ],
)
KERNELS = (
    [
        "kernel void @(T a, global struct s *p)",
        "KERNEL void @(T a, global struct s *p)",
        "DECLARE(@)",
        "SAME(kernel) void @(uint a, struct s b)",
        "kernel void @(T a\n#ifdef WIDE\n, long b\n#endif\n)",
        "__attribute__((reqd_work_group_size(sizeof(struct s), 1, 1))) kernel void @()",
    ],
    [
        "TWICE(kernel, @)",
        "kernel void JOIN(kernel, @)(T a)",
        "kernel void JOIN(@, kernel)(T a)",
        "JOIN(ker, nel) void @(T a)",
        "ker\\\nnel void @(half h)",
        "__attribute__((device_kernel)) void @(T a)",
        "inline kernel void @(T a, global struct s *p)",
        "void @(T a, global struct s *p)",
    ],
)
MACROS = [
    "-DT=int",
    "-DKERNEL=kernel",
    "-DOPEN=if (1) {",
    "-DCLOSE=}",
    "-DSAME(x)=x",
    "-DQUOTED(x)=#x",
    "-DSTRING(x)=QUOTED(x)",
    "-DPASTED(a,b)=a##b",
    "-DJOIN(a,b)=PASTED(a,b)",
    "-DPRAGMA(x)=_Pragma(#x)",
    "-DDECLARE(name)=kernel void name(global struct s *p)",
    "-DTWICE(q,name)=q void name##_first() {} q void name()",
]
OPTIONS = (
    [[], [], ["-w"], ["-cl-std=CL3.0"], ["-include=shared/here.h"]],
    [["-Werror"], ["-Wall"], ["-Wno-everything"], ["-cl-std=CLC++2021"], ["-D__kernel=kernel"]],
)


_SHARED_RISKS = [(kind, piece) for kind in (HEADERS, FIRST_LINES, OPTIONS) for piece in kind[1]]
_OWN_RISKS = [
    (kind, piece) for kind in (COMMENTS, STATEMENTS, DECLARATIONS, KERNELS) for piece in kind[1]
]
SEEDS_FOR_EVERY_RISK = 2 * len(_SHARED_RISKS)


def write_batch(seed, folder, count=6):
    """Write sources into `folder`/shared. Returns their paths, and their options.

    One risk hides another, so the first seeds take them in turn: an odd one has a risk that all
    its sources share, and an even one has a risk in each source. Later seeds mix in more.
    """
    chance = random.Random(seed)
    extra_risk = 0 if seed < SEEDS_FOR_EVERY_RISK else 0.06

    def picks(kind, number, risk):
        chosen = chance.sample(kind[0], number)
        for index in range(number):
            if chance.random() < extra_risk:
                chosen[index] = chance.choice(kind[1])
        if risk and risk[0] is kind:
            chosen[-1 if kind is FIRST_LINES else chance.randrange(number)] = risk[1]
        return chosen

    shared = _SHARED_RISKS[seed // 2 % len(_SHARED_RISKS)] if seed % 2 else None
    (folder / "shared").mkdir()
    for number, text in enumerate(picks(HEADERS, 2, shared)):
        (folder / "shared" / f"h{number}.h").write_text(text + "\n")
    (folder / "shared" / "here.h").write_text("#define HERE __LINE__\n")
    (folder / "shared" / "pack.h").write_text("#pragma pack(1)\n")
    opening, closing = chance.choice(
        [([], []), (["#if 1"], ["#else", "#endif"]), (["#if 0", "#else"], ["#endif"])]
    )
    first, second = picks(FIRST_LINES, 2, shared)
    top = [*opening, first, '#include "here.h"', '#include "h0.h"', second, '#include "h1.h"']
    top += closing
    paths = []
    for number in range(count):
        own = None if shared else _OWN_RISKS[(seed // 2 * count + number) % len(_OWN_RISKS)]
        lines = [picks(COMMENTS, 1, index == 2 and own)[0] + text for index, text in enumerate(top)]
        lines.append(f"void helps(void) {{ {' '.join(picks(STATEMENTS, 2, own))} }}")
        lines += picks(DECLARATIONS, 1, own)
        lines.append("kernel void uses(global struct s *p, T a) {}")
        for index, kernel in enumerate(picks(KERNELS, 3, own)):
            (statement,) = picks(STATEMENTS, 1, None)
            # This closes a brace that `helps` left open, with two kernels between them.
            if index == 1 and own and "{" in own[1].replace("OPEN", "{") and own[0] is STATEMENTS:
                statement += " CLOSE"
            lines.append(f"{kernel.replace('@', f'k{index}')} {{ {statement} }}")
        line_end = chance.choice(["\n", "\n", "\r\n", "\r"])
        paths.append(folder / "shared" / f"{number}.cl")
        paths[-1].write_bytes(("\n".join(lines) + "\n").replace("\n", line_end).encode())
    return paths, MACROS + picks(OPTIONS, 1, shared)[0]
