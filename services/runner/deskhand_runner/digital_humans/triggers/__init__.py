"""Triggers that wait for an event. The scheduler takes the events in, and hands them over one by one."""
