"""`deskhand team`, and its commands."""
