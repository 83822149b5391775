"""What a Digital Human remembers from run to run."""
