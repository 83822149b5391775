"""Runs: the loop, its transcript, and what keeps it going."""
