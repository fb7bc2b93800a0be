"""An editor's work: the house range, edits, pieces and their revisions, and Word comments."""
