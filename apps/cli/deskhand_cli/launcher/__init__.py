"""Starts the services. No other part of an app may import one."""
