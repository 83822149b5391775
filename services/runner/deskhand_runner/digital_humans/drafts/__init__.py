"""Drafts a policy from what a Digital Human or its owner has sent. No model takes part."""
