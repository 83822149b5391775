"""Chromium's process, and a session's tabs and dialogs."""
