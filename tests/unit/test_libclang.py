"""The wrapper's numbers are libclang's, and nothing outside the wrapper makes a raw call."""

import re

import pytest
from clang import cindex

from kargs.libclang import cursors, types

from support import ROOT


@pytest.mark.parametrize(
    ("module", "kinds"), [(cursors, cindex.CursorKind), (types, cindex.TypeKind)]
)
def test_kinds_have_the_numbers_of_clangs_own_bindings(module, kinds):
    ours = {name: value for name, value in vars(module).items() if name in kinds.__members__}
    assert len(ours) > 20
    assert ours == {name: kinds[name].value for name in ours}


def test_only_the_wrapper_calls_libclang():
    raw = re.compile(r"^\s*(import|from) clang\b|libclang\.loading import .*function", re.M)
    outside = [path for path in ROOT.glob("kargs/**/*.py") if path.parent.name != "libclang"]
    assert [path.name for path in outside if raw.search(path.read_text("utf-8"))] == []
