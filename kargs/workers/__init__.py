"""Native code runs in worker processes, so a crash, a hang or a leak costs one file one error."""

# Records have no cycles, and looking for them at the usual rate takes a twentieth of a run.
GC_THRESHOLD = 100_000
