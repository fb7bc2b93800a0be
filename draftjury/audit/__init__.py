"""Tracing, verifying, checking and exporting what is stored."""
