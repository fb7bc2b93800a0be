"""Tracing, verifying and exporting what is stored."""
