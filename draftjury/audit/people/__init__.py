"""People as the yardstick: a blind sample, agreement with its ratings, and what they imply."""
