"""An attribute whose value a module does not give is not the same as one that is not set."""

import subprocess

import pytest

import kargs

from support import ROOT, run_kargs, tool

SIZED = "__attribute__((reqd_work_group_size(64, 1, 1)))"


@pytest.fixture(scope="module")
def specialised(tmp_path_factory):
    """Its kernel `k` takes its work-group size from a specialisation constant."""
    path = tmp_path_factory.mktemp("spirv") / "k.spv"
    source = ROOT / "tests/data/ir/spec-local-size.spvasm"
    subprocess.run([tool("spirv-as"), source, "-o", path], check=True)
    return path


def source_with(attribute):
    return kargs.loads(
        f"{attribute} kernel void k(global int *a) {{}} kernel void j(global int *a) {{}}"
    )


def about_the_size(findings):
    return [(each.severity, each.message) for each in findings if "work_group_size" in each.message]


def test_diff_cannot_compare_it_with_a_size(specialised):
    module, source = kargs.load(specialised), source_with(SIZED)
    for old, new in [(source, module), (module, source), (module, module)]:
        assert [severity for severity, _ in about_the_size(kargs.diff(old, new))] == ["note"]


def test_diff_sees_that_it_is_a_new_requirement(specialised):
    assert about_the_size(kargs.diff(source_with(""), kargs.load(specialised))) == [
        ("error", "kernel 'k': reqd_work_group_size is set to an unknown value (was not set)")
    ]


def test_check_inspect_and_the_manifest_say_that_it_is_unknown(specialised):
    assert "required work-group sizes" in run_kargs("check", specialised).stdout
    assert run_kargs("inspect", specialised).stdout.count("reqd_work_group_size(unknown)") == 1
    saved = kargs.loads(kargs.to_manifest(kargs.load(specialised)))
    assert [kernel.unknown_attributes for kernel in saved] == [("reqd_work_group_size",), ()]


def test_emit_ir_does_not_drop_a_requirement():
    module = kargs.loads(
        'target triple = "spir"\n'
        'define spir_kernel void @k() !reqd_work_group_size !{!"N"} { ret void }'
    )
    with pytest.raises(kargs.KargsError, match="the value of its reqd_work_group_size"):
        kargs.emit_ir(module)
