"""Records the requests of a live view, with their secrets taken out."""
