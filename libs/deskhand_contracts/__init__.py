"""What the services and their users say to each other, and the clients that say it."""
