"""The tools that only a conversation in a workspace has."""
