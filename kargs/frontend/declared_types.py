"""The names of the structs, unions and enums that the user's files declare."""

from kargs.frontend.parsed import Parsed
from kargs.libclang import cursors, functions, types

_RECORDS = (cursors.STRUCT_DECL, cursors.UNION_DECL, cursors.CLASS_DECL, cursors.ENUM_DECL)
_ALIASES = (cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL)


def declared_types(parsed: Parsed) -> tuple[str, ...]:
    """Their tags and typedefs outside function bodies, sorted, and spelled as records' keys are."""
    names = set(parsed.precompiled_types)
    for cursor, _ in functions.all_declarations(parsed.unit):
        if cursor.kind not in _RECORDS + _ALIASES or not parsed.location(cursor):
            continue
        declared = cursors.type_of(cursor)
        if types.canonical(declared).kind not in (types.RECORD, types.ENUM):
            continue
        if cursor.kind in _ALIASES:
            names.add(cursors.spelling(cursor))
        elif not cursors.is_unnamed(cursor):
            spelled = types.spelling(types.canonical(declared))
            keyword, _, name = spelled.partition(" ")
            names.add(name if keyword in ("struct", "union", "enum") else spelled)
    return tuple(sorted(names))
