"""Routes for triggers, and those at which the scheduler starts runs."""
