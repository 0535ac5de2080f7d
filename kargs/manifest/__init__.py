"""The manifest: programs as JSON. `schema.json` beside this file describes it."""

FORMAT = 1
