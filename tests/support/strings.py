"""What kargs finds in the strings of a host file."""

from kargs.inputs.request import File, Request
from kargs.operations.reading import split
from kargs.workers import pool


def sources(path, content=None, options=()):
    """Each string's text by its name, or None for one that is unread."""
    content = path.read_bytes() if content is None else content
    data = content.encode() if isinstance(content, str) else content
    found = pool.run(split, Request((File(str(path), data),), options)).requests
    assert all(request.string or not failure for request, failure in found), found
    return {
        request.string: None if failure else request.files[0].data.decode(errors="surrogateescape")
        for request, failure in found
        if request.string
    }
