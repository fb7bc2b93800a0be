"""Getting jobs done: retries, limits, the budget and batches."""
