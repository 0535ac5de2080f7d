"""Random kernels that pass three buffers around, in ways that usage must follow or give up on."""

import random

BUFFERS = "a", "b", "c"
PRELUDE = """
typedef global int *ptr;
typedef struct { ptr p; } holder;
typedef struct { int x; int row[2]; } item;
"""


class Writer:
    """Every access stays within 64 ints of a buffer's start, and every loop ends."""

    def __init__(self, seed, cxx=False):
        self.random, self.cxx = random.Random(seed), cxx
        self.helpers, self.labels = [], 0

    def program(self, kernels):
        text = PRELUDE
        for index in range(4):
            # A helper calls only earlier ones, or itself with a smaller count.
            again = f"if (n > 1) f{index}(b, c, a, n / 2);" * (self.random.random() < 0.3)
            text += f"ptr f{index}(ptr a, ptr b, ptr c, int n) {{\n{self.body(2)}\n{again}"
            text += " return p;\n}\n"
            self.helpers.append(f"f{index}")
        for index in range(kernels):
            text += f"kernel void k{index}(ptr a, ptr b, ptr c, global int *out, int n) {{\n"
            text += f"{self.body(3)}\n*out = v;\n}}\n"
        return text

    def body(self, most):
        start = f"int v = 0; ptr p = {self.pick(*BUFFERS)}, q = {self.pick(*BUFFERS)};"
        statements = [self.statement(2) for _ in range(self.random.randint(1, most))]
        return "\n".join([start, *statements])

    def pick(self, *choices):
        return self.random.choice(choices)

    def filled(self, forms, depth):
        """One of the forms, with each `$P` a pointer, `$S` a statement, and so on."""
        first, *rest = self.pick(*forms).split("$")
        parts = {
            "P": lambda: self.pointer(depth - 1),
            "S": lambda: self.statement(depth - 1),
            "L": lambda: self.lvalue(depth - 1),
            "V": lambda: self.pick("p", "q", "p", "q", *BUFFERS),
            "C": lambda: self.pick("n & 1", "n & 2", "n & 4", "!(n & 1)", "n & 8", "0", "1"),
            "F": lambda: self.pick(*self.helpers),
        }
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def pointer(self, depth):
        if depth <= 0 or self.random.random() < 0.4:
            return self.filled(["$V"], 0)
        forms = ["($P + 0)", "(ptr)(global char *)$P", "(&$P[0])", "($C ? $P : $P)", "(&*$P)"]
        forms += ["(v = v, $P)", "({ ptr t = 0; t = $V; t; })"]
        forms += ["$F($P, $P, $P, n)"] if self.helpers else []
        forms += ["((ptr)(size_t)$P)"] if self.random.random() < 0.3 else []
        return f"({self.filled(forms, depth)})"

    def lvalue(self, depth):
        forms = ["$P[n & 3]", "(*$P)", "((global item *)$P)->row[1]", "((global item *)$P)[1].x"]
        return self.filled(
            [*forms, "((global int2 *)$P)[1].y", "((global int2 *)$P)->x"], depth + 1
        )

    def statement(self, depth):
        forms = ["$L = 7;", "v += $L;", "$V = $P;", "$V = $P;"] * 3 + ["$L += 2;"]
        forms += ["vstore2((int2)(7), 0, $P);", "v += vload2(0, $P).x;", "atomic_inc($P);"]
        forms += ["$F($P, $P, $P, n);"] if self.helpers else []
        if self.cxx:
            forms += ["{ int &r = *$P; r = 7; }", "{ const int &r = *$P; v += r; }"]
            forms += ["*(global item *)$P = item{7, {7, 7}};", "($C ? *$P : *$P) = 7;"]
        if self.random.random() < 0.3:
            forms += ["{ holder h = {$P}; $V = h.p; }", "{ ptr t[2] = {$P, $P}; $V = t[n & 1]; }"]
            forms += ["{ ptr private *t = &$V; *t = $P; }"]
            forms += ["[&] { $L = 7; }();", "{ ptr &t = $V; t = $P; }"] if self.cxx else []
        if depth > 0:
            self.labels += 1
            forms += [
                "if ($C) { $S }",
                "if ($C) { $S } else { $S }",
                "($C) && ($V = $P);",
                "for (int i = 0; i < (n & 3); i++) { $S $S }",
                "for (int i = 0; i < 3; i++) { $S if ($C) break; $S if ($C) continue; $S }",
                "{ int i = 0; do { $S $S } while (i++ < (n & 3)); }",
                "switch (n & 3) { case 0: $S case 1: $S break; default: $S }",
                "if ($C) goto l@; $S l@: $S".replace("@", str(self.labels)),
                "{ int i = 0; l@: $S $S if (i++ < 2) goto l@; }".replace("@", str(self.labels)),
            ]
        return self.filled(forms, depth)
