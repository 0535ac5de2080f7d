"""Seeded random interfaces, each edited in a way whose class is known beforehand.

Every text is spelled, spaced and named afresh, which must never count. KARGS_EDIT_SEEDS makes a
longer run.
"""

import copy
import os
import random
from types import SimpleNamespace

import pytest

import kargs
from kargs import diff

SEEDS = range(int(os.environ.get("KARGS_EDIT_SEEDS", "10")))
SPELLINGS = {
    "char": ["char", "signed char"],
    "ushort": ["ushort", "unsigned short", "short unsigned int"],
    "int": ["int", "signed", "signed int"],
    "uint": ["uint", "unsigned", "unsigned int"],
    "long": ["long", "long int"],
    **{name: [name] for name in ("float", "double", "float3", "float4", "int2", "uchar16")},
}


class Interface:
    """Records nest: each holds the one before, the first holds the enum, and a kernel the last."""

    def __init__(self, chance):
        self.chance = chance
        self.enum = [[f"E{n}", 2 * n] for n in range(3)]
        self.records = [self._record(depth) for depth in range(chance.randint(1, 4))]
        self.kernels = [self._kernel(f"k{n}") for n in range(chance.randint(2, 3))]
        self.kernels[0].arguments += [self.item("r", f"struct r{len(self.records) - 1}", "global")]
        self.typedefs = {}

    def item(self, name, type_name=None, space=None, suffix=""):
        type_name = type_name or self.chance.choice(list(SPELLINGS))
        return SimpleNamespace(name=name, type=type_name, space=space, suffix=suffix)

    def _record(self, depth):
        fields = [self.item(f"f{n}") for n in range(self.chance.randint(2, 4))]
        held = self.item("held", f"struct r{depth - 1}" if depth else "enum e")
        held.space, held.suffix = self.chance.choice([(None, ""), (None, "[2]"), ("global", "")])
        return [*fields, held]

    def _kernel(self, name):
        spaces = ["global", None, None, *self.chance.sample(["local", "constant", None], 2)]
        arguments = [self.item(f"a{n}", space=space) for n, space in enumerate(spaces)]
        image = self.item("image", "read_only image2d_t")
        return SimpleNamespace(name=name, arguments=[*arguments, image], size=(8, 4, 1))

    def text(self):
        chance = self.chance

        def declared(item):
            spelled = chance.choice(SPELLINGS.get(item.type, [item.type]))
            if item.space is None:
                return f"{spelled} {item.name}{item.suffix}"
            words = [chance.choice(["", "__"]) + item.space, spelled]
            return f"{' '.join(chance.sample(words, 2))} *{item.name}"

        lines = [f"typedef {meaning} {name};" for name, meaning in self.typedefs.items()]
        values = (f"{name} = {value}" for name, value in chance.sample(self.enum, len(self.enum)))
        lines.append(f"enum e {{ {', '.join(values)} }};")
        for depth, fields in enumerate(self.records):
            lines.append(f"struct r{depth} {{ {''.join(declared(f) + '; ' for f in fields)}}};")
        for kernel in chance.sample(self.kernels, len(self.kernels)):
            lines.append(f"__attribute__((reqd_work_group_size{kernel.size}))")
            lines.append(f"kernel void {kernel.name}({', '.join(map(declared, kernel.arguments))})")
            lines.append(f"{{ int body = {chance.randrange(99)}; }}")
        return "".join(line + "\n" * chance.randint(1, 3) for line in lines)

    def load(self):
        return kargs.loads(self.text(), "-cl-std=CL2.0", path=f"{self.chance.random()}.cl")


def edited(interface, edit):
    chance = interface.chance
    kernel, fields = chance.choice(interface.kernels), chance.choice(interface.records)
    items = fields if edit.endswith("field") else kernel.arguments
    plain = [index for index, item in enumerate(items) if item.type in SPELLINGS]
    first, second = chance.sample(plain, 2)
    item, enumerator = items[first], chance.choice(interface.enum)
    match edit.split():
        case ["add", "kernel"]:
            interface.kernels.append(SimpleNamespace(name="new", arguments=[], size=(1, 1, 1)))
        case ["remove", "kernel"]:
            interface.kernels.remove(kernel)
        case ["add", "enumerator"]:
            interface.enum.append(["NEW", 1])
        case ["remove", "enumerator"]:
            interface.enum.remove(enumerator)
        case ["rename", "enumerator"]:
            enumerator[0] = "NEW"
        case ["renumber", "enumerator"]:
            enumerator[1] += chance.randint(1, 4)
        case ["add", _]:
            items.insert(chance.randint(0, len(items)), interface.item("new"))
        case ["remove", _]:
            del items[first]
        case ["rename", _]:
            item.name = "new"
        case ["swap", _]:
            items[first], items[second] = items[second], item
        case ["retype", _]:
            item.type = chance.choice([name for name in SPELLINGS if name != item.type])
        case ["typedef", _]:
            interface.typedefs = {"first": item.type, "second": "first"}
            item.type = "second"
        case ["space"]:
            items[0].space = chance.choice(["local", "constant"])
        case ["access"]:
            items[5].type = f"{chance.choice(['write_only', 'read_write'])} image2d_t"
        case ["resize"]:
            kernel.size = chance.choice([(4, 8, 1), (8, 4, 2), (32, 1, 1)])
    return interface


BREAKS = {
    "remove kernel": "kernel-removed",
    "add argument": "argument-added",
    "remove argument": "argument-removed",
    "swap argument": "argument-moved",
    "retype argument": "argument-type",
    "space": "argument-address-space",
    "access": "argument-access",
    "resize": "required-work-group-size",
    **{f"{verb} field": "record-layout" for verb in ("add", "remove", "swap", "retype")},
    **{f"{verb} enumerator": "enum-values" for verb in ("remove", "renumber")},
}
PASSES = {
    "nothing": None,
    "typedef field": None,
    "typedef argument": "type-renamed",
    "add kernel": "kernel-added",
    "rename argument": "argument-renamed",
    "rename field": "member-renamed",
    "rename enumerator": "member-renamed",
    "add enumerator": "member-added",
}


@pytest.mark.parametrize("edit", BREAKS | PASSES)
def test_each_edit_is_classed_rightly(edit):
    rule = (BREAKS | PASSES)[edit]
    expected = {(rule, edit in BREAKS)} if rule else set()
    for seed in SEEDS:
        old = Interface(random.Random(f"{edit} {seed}"))
        new = edited(copy.deepcopy(old), edit)
        found = diff(old.load(), new.load())
        assert {(each.rule, each.severity == "error") for each in found} == expected, seed
