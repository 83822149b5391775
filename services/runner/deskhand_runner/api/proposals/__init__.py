"""Routes for the changes that a conversation or a program proposes, and that the owner confirms."""
