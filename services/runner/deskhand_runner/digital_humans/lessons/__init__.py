"""Makes a routine of what a model or the owner did. No model takes part."""
