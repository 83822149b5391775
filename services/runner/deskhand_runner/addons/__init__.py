"""Skills and MCP servers: those that are installed in a workspace, and those that a package bundles."""
