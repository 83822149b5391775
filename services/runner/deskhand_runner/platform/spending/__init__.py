"""What runs have spent, by Digital Human, model and day."""
