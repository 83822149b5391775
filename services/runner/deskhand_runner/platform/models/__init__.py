"""Language models: which one to use, and how to ask it."""
