"""Guards wrap the tools, and no decider can reach a tool around them."""
