"""The routes of Halo's that users' scripts call, in Halo's shapes."""
