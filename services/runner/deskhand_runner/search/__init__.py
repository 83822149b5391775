"""Searching the web, through the provider that the owner has set."""
