"""Routes for runs and their questions."""
