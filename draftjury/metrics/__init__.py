"""Rubrics, and the metrics that code computes."""
