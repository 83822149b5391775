"""What the browser service stores: logins, the journal, and which replica has each session."""
