"""Runs as they are stored: how one starts, records an event, asks and ends."""
