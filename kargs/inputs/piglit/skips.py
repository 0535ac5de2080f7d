"""The devices that a header rules out."""

import re

from kargs.inputs.device import Device
from kargs.inputs.piglit.config import Config

# Piglit's patterns are POSIX's, whose named classes Python lacks.
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "digit": "0-9", "lower": "a-z", "upper": "A-Z",
    "blank": r" \t", "space": r"\s", "xdigit": "0-9A-Fa-f", "punct": r"!-/:-@\[-`{-~",
    "graph": "!-~", "print": " -~", "cntrl": r"\x00-\x1f",
}  # fmt: skip


def why_skipped(config: Config, device: Device) -> str | None:
    if not _matches(config, "device_regex", device.name):
        return f"'{device.name}' does not match device_regex"
    if missing := [e for e in config.require_device_extensions if e not in device.extensions]:
        return f"needs {', '.join(missing)}"
    if config.clc_version(device.c_version // 10) is None:
        needed, has = config.clc_version_min / 10, device.c_version / 100
        return f"needs OpenCL C {needed}, and the device has {has}"
    return "needs images" if config.need_image_support and not device.images else None


def why_skipped_on_platform(config: Config, name: str, extensions: tuple[str, ...]) -> str | None:
    if not _matches(config, "platform_regex", name):
        return f"'{name}' does not match platform_regex"
    missing = [each for each in config.require_platform_extensions if each not in extensions]
    return f"needs a platform with {', '.join(missing)}" if missing else None


def _matches(config: Config, key: str, name: str) -> bool:
    written = getattr(config, key) or ""
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], found[0]), written)
    try:
        return re.search(pattern, name) is not None
    except (re.error, OverflowError) as error:
        raise config.lines[key].error(f"{key} is not a regular expression: {error}") from None
