"""Finding the devices in what `clinfo --json` prints, which is not always JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

DeviceInfo = dict[str, Any]
"""A device's values, by their CL_DEVICE_* names."""

_STRING = r'"(?:[^"\\]|\\.)*"'
_LITERAL = r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"
_FAULT = (
    # `clinfo -d 0:1` prints the separator of the devices and platforms that it leaves out.
    r"(?P<stray_comma>(?<=[\[{])\s*,)"
    # Some values, such as the addresses in CL_DEVICE_P2P_DEVICES_AMD, are not quoted.
    r'|(?P<bare>[^\s"\[\]{},:][^"\[\]{},]*)'
)


def device_infos(data: bytes) -> list[DeviceInfo]:
    """Raises `ValueError` if the data is not such output."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    # A driver may print warnings of its own before and after.
    start = re.search(r'(\[\s*)?\{\s*"', text)
    text = text[start.start() :] if start else text
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_with_repeats)
    try:
        document, _ = decoder.raw_decode(text)
    except ValueError:
        if not start:
            raise
        document, _ = decoder.raw_decode(re.sub(f"{_STRING}|{_FAULT}", _repaired, text))
    return list(_devices_under(document))


def _repaired(token: re.Match[str]) -> str:
    if token["stray_comma"]:
        return ""
    word = (token["bare"] or "").strip()
    return json.dumps(word) if word and not re.fullmatch(_LITERAL, word) else token[0]


def _with_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """clinfo repeats the key "OpenCL C" for each version of the language."""
    return {
        f"{key} {index}" if key == "OpenCL C" else key: value
        for index, (key, value) in enumerate(pairs)
    }


def _devices_under(node: object) -> Iterator[DeviceInfo]:
    if isinstance(node, dict) and any(key.startswith("CL_DEVICE_") for key in node):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _devices_under(child)
