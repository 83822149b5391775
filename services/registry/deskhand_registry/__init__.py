"""The registry: package versions, by content hash."""
