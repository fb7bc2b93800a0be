"""Calls to models: wire protocols, retries, limits, prices and batches."""
