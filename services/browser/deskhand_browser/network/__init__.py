"""The network guard: a proxy for where requests go, and a gate for whether they may write."""
