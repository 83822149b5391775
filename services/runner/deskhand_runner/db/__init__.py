"""The tables, and the few queries that every layer needs."""
