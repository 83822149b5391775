"""Routes for workspaces, their files and their add-ons."""
