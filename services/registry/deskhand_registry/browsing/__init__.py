"""The client side: the stores that the owner has added, and our own among them."""
