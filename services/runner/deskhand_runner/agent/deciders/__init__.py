"""Deciders choose a run's next calls: a model, or a routine."""
