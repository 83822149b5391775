"""Conversations with the owner. Each turn is a run."""
