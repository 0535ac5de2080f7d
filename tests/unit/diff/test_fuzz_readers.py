"""Damaged input gives programs that every writer takes, or a `KargsError`: nothing else.

KARGS_FUZZ_ROUNDS makes a longer run.
"""

import json
import os
import random
import re
import struct
from types import SimpleNamespace

import pytest

from kargs import diff
from kargs.display.tables import program_tables
from kargs.errors import KargsError
from kargs.inputs.request import File
from kargs.manifest.read import read_manifest
from kargs.manifest.write import to_manifest
from kargs.readers.llvm import read_parsed
from kargs.readers.spirv import read_spirv

from support import ROOT
from support.modules import KEEP_TYPE_NAMES, compiled, translated

DATA = ROOT / "tests/data/diff"
ROUNDS = int(os.environ.get("KARGS_FUZZ_ROUNDS", "400"))


def fuzz(read, original, damage):
    whole, accepted = read(original), 0
    for seed in range(ROUNDS):
        try:
            programs = read(damage(original, random.Random(seed)))
        except KargsError:
            continue
        accepted += 1
        diff(whole, programs)
        diff(programs, whole)
        assert not [each for each in diff(programs, programs) if is_break(each)], seed
        for program in programs:
            program_tables(program, None, layout=True, memory=True)
        assert read_manifest(to_manifest(programs).encode()) == programs
    assert ROUNDS // 20 < accepted < ROUNDS


def is_break(finding):
    return finding.severity == "error" and finding.rule.startswith(("argument", "record", "kernel"))


def spliced(items, extras, chance):
    items = list(items)
    for _ in range(chance.choice([1, 1, 2, 6])):
        at = chance.randrange(len(items))
        new = [chance.choice(chance.choice([items, extras]))]
        items[at : at + chance.choice([0, 1, 1, 1])] = new if chance.random() < 0.9 else []
    return items


def spirv(data):
    return (read_spirv(File("k.spv", data)),)


@pytest.fixture(params=["clang", "llvm-spirv"])
def module(request, tmp_path):
    source, output, options = tmp_path / "k.cl", tmp_path / "k.spv", ["-cl-std=CL2.0", "-O2"]
    source.write_text((DATA / "everything.cl").read_text().replace("global struct node *next;", ""))
    if request.param == "clang":
        return compiled(source, output, options).read_bytes()
    return translated(source, output, options, [KEEP_TYPE_NAMES]).read_bytes()


def test_spirv(module):
    def damage(data, chance):
        words = struct.unpack(f"<{len(data) // 4}I", data)
        extras = [*range(40), 2**32 - 1, *(n << 16 | op for n in (1, 2, 3) for op in range(20, 60))]
        words = spliced(words, extras, chance)
        return struct.pack(f"<{len(words)}I", *words)

    fuzz(spirv, module, damage)


def test_spirv_cut_at_any_word_is_an_error(module):
    for end in range(0, len(module), 4):
        with pytest.raises(KargsError):
            spirv(module[:end])


def test_metadata_text(tmp_path):
    text = compiled(DATA / "everything.cl", tmp_path / "k.ll", ["-cl-std=CL2.0"]).read_text()
    text = "\n".join(re.findall(r"^(?:target|define.* spir_kernel|!).*", text, re.M))

    def damage(text, chance):
        extras = [*'"\\!,(){}<>[]*&@%\n-é٣', "\\FF", "9" * 5000, "null", "pipe", "_Atomic(", "0"]
        return "".join(spliced(re.findall(r"\w+|\W", text), extras, chance))

    def read(text):
        # LLVM would refuse nearly every damaged text, so the reader gets it directly.
        parsed = SimpleNamespace(printed=text, written=None)
        return (read_parsed("k.ll", parsed),)

    fuzz(read, text, damage)


def test_manifest():
    def slots(value):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            yield value, key
            yield from slots(value[key]) if isinstance(value[key], dict | list) else ()

    def damage(data, chance):
        if chance.random() < 0.2:
            return bytes(spliced(data, range(256), chance))
        tree = json.loads(data)
        found = list(slots(tree))
        (holder, key), (other, other_key) = chance.sample(found, 2)
        alike = [each[name] for each, name in found if name == key]
        odd = [None, -1, 0, 2**70, 1.5, True, "", "\ud800", [], {}, other[other_key]]
        holder[key] = json.loads(json.dumps(chance.choice(chance.choice([alike, odd]))))
        if chance.random() < 0.1:
            del holder[key]
        return json.dumps(tree).encode()

    fuzz(read_manifest, (DATA / "format-1.json").read_bytes(), damage)
