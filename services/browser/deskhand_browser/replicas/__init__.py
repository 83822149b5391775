"""Several replicas of this service: any may be called, and the call gets to the one that has the page."""
