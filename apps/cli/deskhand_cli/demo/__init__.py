"""The sample, at work in a practice office system."""
