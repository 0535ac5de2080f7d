"""Two kinds of include that Clang would not read as the user means them."""

import os
import re

from kargs.frontend.parsed import RELAY_NAME, Compilation, Parsed, line_directive
from kargs.frozen import replace
from kargs.inputs.source import folder_from, unquoted
from kargs.libclang import locations, units

_COMPUTED_INCLUDE = rb"[ \t]*#[ \t]*include[ \t]+\w[^\r\n]*"


def raw_string_headers(parsed: Parsed) -> dict[str, bytes]:
    """The content of each header that is wholly C++ raw strings, by path."""
    found = {}
    for file in {file for file, _ in units.inclusions(parsed.unit)}:
        text = locations.file_contents(parsed.unit, file)
        if (content := unquoted(text)) != text:
            found[locations.file_name(file)] = content
    return found


def with_computed_includes_relayed(compilation: Compilation) -> Compilation:
    """Make `#include MACRO` in a joined file look beside that file, and not beside the first.

    The directive moves into a relay: a file in the right folder, which exists only in memory.
    """
    source = compilation.source
    if len(source.paths) == 1:
        return compilation
    main_folder = os.path.dirname(compilation.main_path) or "."
    lines, relays = source.text.splitlines(keepends=True), {}
    for index, text in enumerate(lines):
        found = re.match(_COMPUTED_INCLUDE, text) if b"include" in text else None
        if not found or found[0].endswith(b"\\") or found[0].count(b"/*") > found[0].count(b"*/"):
            continue
        path, line = source.position(index + 1)
        if way := folder_from(source.paths[0], path):
            name = os.path.join(way, f"{RELAY_NAME}{index}")
            relays[os.path.join(main_folder, name)] = line_directive(line, path) + text
            lines[index] = b'#include "%s"%s' % (os.fsencode(name), text[found.end() :])
    return replace(compilation, source=replace(source, text=b"".join(lines)), files=relays)
