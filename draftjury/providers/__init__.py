"""The wire: each provider under its own name, and their prices."""
