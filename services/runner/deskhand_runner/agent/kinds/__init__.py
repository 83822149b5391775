"""The kinds of run. Each says what its events mean, what its model is told, and which tools it has of its own."""
