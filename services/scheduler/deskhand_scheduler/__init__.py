"""The scheduler: due times, and an outbox of firings for the runner."""
