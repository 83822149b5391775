"""The registry: package versions by content hash, this Deskhand's store, and the way to other stores."""
