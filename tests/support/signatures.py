"""Seeded random kernels: typedef chains, records, and qualifiers in any position and spelling."""

import random

SCALARS = [
    "char", "signed char", "unsigned char", "char unsigned", "uchar", "short", "short int",
    "unsigned short", "ushort", "int", "signed", "signed int", "unsigned", "unsigned int", "uint",
    "long", "long int", "unsigned long", "long unsigned int", "ulong", "half", "float", "double",
]  # fmt: skip
LANES = [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "half",
    "float",
    "double",
]
IMAGES = [
    "image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t",
    "image2d_depth_t", "image2d_array_depth_t", "image2d_msaa_t", "image2d_array_msaa_t",
    "image2d_msaa_depth_t", "image2d_array_msaa_depth_t", "image3d_t",
]  # fmt: skip
PRAGMAS = "".join(
    f"#pragma OPENCL EXTENSION cl_khr_{name} : enable\n"
    for name in ("fp16", "fp64", "gl_msaa_sharing", "3d_image_writes")
)


class Generator:
    def __init__(self, seed, modern=True):
        self.random, self.modern = random.Random(seed), modern
        self.declarations, self.records = [], []

    def source(self, kernels=12):
        for _ in range(kernels):
            parameters = [self.parameter(f"a{n}") for n in range(self.random.randrange(9))]
            head = self.shuffled(self.spelled("kernel"), *self.attributes())
            self.declarations.append(f"{head} void {self.name('k')}({', '.join(parameters)}) {{}}")
        return PRAGMAS + "\n".join(self.declarations) + "\n"

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, prefix):
        return f"{prefix}{len(self.declarations)}"

    def spelled(self, word):
        return self.random.choice([word, f"__{word}"])

    def shuffled(self, *words):
        return " ".join(self.random.sample(words, len(words)))

    def some(self, *words):
        return [word for word in words if self.chance(0.3)]

    def typedef(self, template):
        name = self.name("t")
        self.declarations.append(f"typedef {template.format(name)};")
        return name

    def attributes(self):
        def size():
            number = self.random.randint(1, 8)
            return self.random.choice([f"{number}", f"{number}u * 2", "sizeof(short4)", "(1 << 2)"])

        hint = self.random.choice([self.vector(), self.random.choice(SCALARS)])
        hint = self.typedef(hint + " {}") if self.chance(0.3) else hint
        return self.some(
            f"__attribute__((reqd_work_group_size({size()}, {size()}, {size()})))",
            f"__attribute__((work_group_size_hint({size()}, {size()}, 1)))",
            f"__attribute__((vec_type_hint({hint})))",
            f"__attribute__((intel_reqd_sub_group_size({size()})))",
        )

    def vector(self):
        return self.random.choice(LANES) + self.random.choice(["2", "3", "4", "8", "16"])

    def record(self, depth=0):
        kind = self.random.choice(["struct", "struct", "union"])
        body = f"{kind} {{tag}} {{{{ {self.members(depth)} }}}}"
        body += "".join(self.some(" __attribute__((packed))", " __attribute__((aligned(32)))"))
        if self.chance(0.5):
            name = self.typedef(body.replace("{tag}", "") + " {}")
        else:
            name = f"{kind} {self.name('s')}"
            self.declarations.append(body.format(tag=name.split()[1]) + ";")
        self.records.append(name)
        return name

    def members(self, depth, prefix="m"):
        members = []
        for index in range(self.random.randint(1, 4)):
            name = f"{prefix}{index}"
            if depth < 2 and self.chance(0.15):
                kind = self.random.choice(["struct", "union"])
                inner = self.members(depth + 1, f"{name}_")
                members.append(f"{kind} {{{{ {inner} }}}} {name if self.chance(0.5) else ''};")
            else:
                lengths = "".join(self.some("[3]", "[2]"))
                aligned = " __attribute__((aligned(16)))" if self.chance(0.1) else ""
                members.append(f"{self.plain(depth + 1, ())} {name}{lengths}{aligned};")
        return " ".join(members)

    def plain(self, depth=0, qualifiers=("const", "volatile")):
        roll = self.random.random()
        if roll < 0.15 and depth < 2:
            name = self.record(depth)
        elif roll < 0.2:
            name = f"enum {self.name('e')}"
            self.declarations.append(
                f"{name} {{ {self.name('E')} = {self.random.randint(-1, 1)} }};"
            )
        else:
            name = self.vector() if roll < 0.45 else self.random.choice(SCALARS)
        while self.chance(0.3):
            declarator = self.random.choice(["{}", "{}", "({})"])
            name = self.typedef(f"{self.shuffled(name, *self.some(*qualifiers))} {declarator}")
        return name

    def parameter(self, name):
        roll = self.random.random()
        if roll < 0.2:
            return f"{self.handle()} {name}"
        if roll < 0.45:
            words = self.shuffled(self.plain(), *self.some("const", "volatile", "private"))
            return f"{words} ({name})" if self.chance(0.1) else f"{words} {name}"
        return self.pointer(name)

    def handle(self):
        choice = self.random.choice
        accesses = ["read_only", "write_only", "read_write"][: 2 + self.modern]
        name = choice(["sampler_t", "queue_t"][: 1 + self.modern])
        if self.modern and self.chance(0.3):
            access = self.some(self.spelled(choice(accesses[:2])))
            name = " ".join([*access, "pipe", self.plain(qualifiers=())])
        elif self.chance(0.8):
            name = self.shuffled(choice(IMAGES), *self.some(self.spelled(choice(accesses))))
        # Through a second typedef, Clang loses the access and kargs departs from it.
        return self.typedef(name + " {}") if self.chance(0.3) else name

    def pointer(self, name):
        space = self.spelled(self.random.choice(["global", "constant", "local"]))
        pointee = self.plain()
        if self.chance(0.1):
            extra = ["atomic_int", "atomic_ulong", "atomic_float"] if self.modern else []
            pointee = self.random.choice(["void", "size_t", "bool", *extra])
        if pointee != "void" and self.chance(0.1):
            array = self.typedef(pointee + self.random.choice([" {}[4]", " {}[2][3]"]))
            declarator = self.random.choice([name, f"*{name}"])
            return f"{self.shuffled(array, space, *self.some('const', 'volatile'))} {declarator}"
        words = self.shuffled(pointee, space, *self.some("const", "volatile"))
        own = self.shuffled(*self.some("const", "volatile", "restrict"))
        forms = ["*Q N"] * 5 + ["(*Q N)", "*Q (N)"]
        if pointee != "void":
            forms += ["N[Q]", "N[Q 4]", "N[Q 2][3]", "(*Q N)[3]", "(N)[Q]", "(N[Q 2])"]
        if self.modern:
            forms.append("*global *Q N")
        form = self.random.choice(forms)
        if "[Q" not in form and self.chance(0.2):
            pointer = self.typedef(f"{words} {form.replace('Q', own).replace('N', '{}')}")
            return f"{self.shuffled(pointer, *self.some('const', 'restrict'))} {name}"
        return f"{words} {form.replace('Q', own).replace('N', name)}"
