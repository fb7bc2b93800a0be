"""A project's settings, frozen and hashed in layers."""
