"""Native code runs in worker processes, so a crash, a hang or a leak costs one file one error."""
