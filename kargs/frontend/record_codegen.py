"""What changes a record's LLVM type, or how it is passed, beyond its layout."""

import re

from kargs.codegen import RecordCodegen
from kargs.libclang import classes, cursors, types
from kargs.libclang.handles import Cursor, CXType


def record_codegen(record: CXType, declaration: Cursor, bases_kept: int) -> RecordCodegen | None:
    """`bases_kept` counts the base classes that hold data, and so are among its fields."""
    printed = cursors.pretty_printed(declaration) if cursors.has_attributes(declaration) else ""
    is_transparent = re.search(r"(\(\(|::)transparent_union\b", printed) is not None
    if not cursors.is_cxx(declaration):
        return RecordCodegen(is_transparent=True) if is_transparent else None
    bases = types.bases(record)
    written = [
        method
        for method in types.methods(record)
        if not (classes.is_defaulted(method) or classes.is_deleted(method))
    ]
    found = RecordCodegen(
        is_class=declaration.kind == cursors.CLASS_DECL,
        is_transparent=is_transparent,
        is_copied_by_code=any(map(_copies, written)) or any(map(classes.is_virtual_base, bases)),
        # This is the Itanium C++ ABI's test for a class that is not plain old data.
        reuses_tail=bool(bases)
        or any(map(_is_special, written))
        or not all(map(_is_plain_field, types.fields(record))),
        bases=bases_kept,
    )
    return None if found == RecordCodegen() else found


def _copies(method: Cursor) -> bool:
    return (
        method.kind == classes.DESTRUCTOR
        or classes.is_copy_constructor(method)
        or classes.is_move_constructor(method)
    )


def _is_special(method: Cursor) -> bool:
    kinds = (cursors.CONSTRUCTOR, classes.DESTRUCTOR)
    return method.kind in kinds or classes.is_copy_assignment(method)


def _is_plain_field(field: Cursor) -> bool:
    is_reference = types.canonical(cursors.type_of(field)).kind in types.REFERENCES
    has_initializer = re.search(r" = |\}$", cursors.pretty_printed(field))
    return classes.is_public(field) and not is_reference and not has_initializer
