"""Triggers that wait for an event: taking it in, keeping it, and handing it to the runner."""
