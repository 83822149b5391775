"""Workspaces: the folders that Digital Humans work in."""
