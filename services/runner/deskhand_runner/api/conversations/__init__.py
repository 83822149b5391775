"""Routes for conversations."""
