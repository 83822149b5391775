"""Reads, checks and writes Digital Human packages. No network, no database."""
