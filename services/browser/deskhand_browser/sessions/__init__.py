"""Each run's browser context."""
