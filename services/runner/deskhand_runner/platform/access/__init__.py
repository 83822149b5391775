"""Who may do what: tokens, sessions and the audit trail."""
