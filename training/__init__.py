"""Fits the embedded judge. Not part of the installed package."""
