"""From votes to games to a board."""
