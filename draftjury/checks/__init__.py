"""How far to trust a board: eight checks, the judges' records, and agreement with people."""
