"""From drafts to judgments, scores and boards."""
