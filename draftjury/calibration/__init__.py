"""Aligning typed judges with the evidence judges' scale."""
