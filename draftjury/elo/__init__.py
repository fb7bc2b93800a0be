"""Ranking mathematics: arrays in, frozen results out."""
