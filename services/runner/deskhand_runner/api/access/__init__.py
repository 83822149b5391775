"""Who may call the API: authentication, scopes and tokens."""
