"""The manifest: programs as JSON. `schema.json` beside this file describes it."""

from collections.abc import Iterable, Iterator

FORMAT = 1


def document(programs: Iterable[str]) -> Iterator[str]:
    """The manifest, piece by piece, around what `write.program_json` gave for each program."""
    yield f'{{"format": {FORMAT}, "programs": ['
    for index, program in enumerate(filter(None, programs)):
        yield f"{',' if index else ''}\n  {program}"
    yield "\n]}\n"
