"""Routes for what belongs to the whole server: its model, search provider, channels, figures and health."""
