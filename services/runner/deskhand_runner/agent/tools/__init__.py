"""The tools that deciders call."""
