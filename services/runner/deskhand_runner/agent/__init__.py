"""What a run does while it works: the loop, its deciders, its tools and the guards around them."""
