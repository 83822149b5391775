"""The store that this Deskhand serves."""
