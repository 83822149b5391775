"""Routes for Digital Humans, and for their logins, memory and ledger."""
