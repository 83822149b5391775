"""The HTTP routes, with a folder or a file for each feature."""
