"""The runner: Digital Humans, their runs, and the public API."""
