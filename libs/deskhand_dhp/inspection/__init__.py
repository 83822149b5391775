"""Finds what a package's text and scripts hold. What to make of it is left to the caller."""
