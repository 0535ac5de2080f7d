"""Wording shared by every message and table."""

from collections.abc import Collection, Iterable
from itertools import islice

LONGEST_QUOTED_LINE = 400
MOST_LISTED = 5


def quoted_line(line: bytes) -> str | None:
    """A source line for a diagnostic, unless it is too long to be of help."""
    return line.decode(errors="surrogateescape") if len(line) <= LONGEST_QUOTED_LINE else None


def printable(text: str) -> str:
    """Escape what a terminal would obey or hide, so that users' text stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def lone_surrogate(text: str) -> str | None:
    """The first half of a character that stands for no byte either, spelled as an escape."""
    try:
        text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        return printable(text[error.start])
    return None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Collection[str]) -> str:
    """The first few, and how many more there are."""
    more = len(items) - MOST_LISTED
    return ", ".join(islice(items, MOST_LISTED)) + (f" and {more} more" if more > 0 else "")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`; empty when no choice is near."""
    from difflib import get_close_matches

    near = get_close_matches(word, list(choices), n=1)
    return f"; did you mean '{near[0]}'?" if near else ""
