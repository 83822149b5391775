"""The scheduler: due times and triggers, and what they have in store for the runner."""
