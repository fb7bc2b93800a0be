"""Tasks, drafts and score tables, as read from users' files."""
