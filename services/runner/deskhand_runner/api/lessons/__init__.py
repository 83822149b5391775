"""Routes for lessons, and what it takes to propose one."""
