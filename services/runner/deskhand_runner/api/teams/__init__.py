"""Routes for teams, their runs, and the computers that join them."""
