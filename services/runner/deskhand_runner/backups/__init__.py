"""The runner's part in making and restoring a backup."""
