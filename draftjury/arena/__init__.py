"""Rankings from votes on pairs of drafts."""
