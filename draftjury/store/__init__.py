"""The append-only database: the only SQL."""
