"""How far to trust a board: eight checks, the judges' records, and what to do next."""
