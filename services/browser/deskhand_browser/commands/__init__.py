"""Carries out the runner's commands in a run's tabs."""
