"""Sharing Digital Humans, and installing and updating them from stores. The registry talks to the stores."""
