"""The ledger: every write, and the items that must not be acted on again."""
