"""Signing in with saved credentials, in pages that no decider has touched."""
