"""The commands under `deskhand store`, and `deskhand export`."""
