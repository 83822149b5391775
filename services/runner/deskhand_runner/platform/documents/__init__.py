"""Reads and writes office files. Only `process` runs in the server: the rest runs in a process of its own."""
