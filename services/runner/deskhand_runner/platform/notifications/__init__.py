"""Telling the owner: in the console, and through their channels."""
