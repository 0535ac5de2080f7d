"""The names of the structs, unions and enums that the user's files declare."""

import re

from kargs.frontend.parsed import Parsed
from kargs.libclang import cursors, functions, types

_RECORDS = (cursors.STRUCT_DECL, cursors.UNION_DECL, cursors.CLASS_DECL, cursors.ENUM_DECL)
_ALIASES = (cursors.TYPEDEF_DECL, cursors.TYPE_ALIAS_DECL)


def declared_types(parsed: Parsed) -> dict[str, str]:
    """Their tags and typedefs outside function bodies, each with the name of the type it means.

    Names are spelled as the keys of `Program.records` are.
    """
    meanings = dict(parsed.precompiled.types)
    for cursor, _ in functions.all_declarations(parsed.unit):
        if cursor.kind not in _RECORDS + _ALIASES or not parsed.location(cursor):
            continue
        meant = types.canonical(cursors.type_of(cursor))
        if meant.kind not in (types.RECORD, types.ENUM):
            continue
        name = re.sub(r"^(struct|union|enum) ", "", types.spelling(types.unqualified(meant)))
        # An unnamed type is spelled with its path, which a precompiled header makes absolute.
        name = re.sub(r" at .*(:\d+:\d+\))", r"\1", name)
        if cursor.kind in _ALIASES:
            meanings[cursors.spelling(cursor)] = name
        elif not cursors.is_unnamed(cursor):
            meanings[name] = name
    return meanings
