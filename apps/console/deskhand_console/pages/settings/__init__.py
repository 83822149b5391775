"""A Digital Human's settings, on a few short pages. One Save saves all that a page shows."""
