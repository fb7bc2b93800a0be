"""What the providers would charge for the requests that the server saw, from their published prices."""

PRICES = {
    "claude-opus-5-5": {"input": 4, "read": 0.2, "5m": 5, "1h": 8, "output": 20},
    "gpt-6.1-sol": {"input": 2, "read": 0.1, "30m": 2.5, "output": 10},
}
"""US dollars for a million tokens. A cache write's price goes by its lifetime."""


def bill(requests):
    return sum(_charge(seen) * (0.5 if seen.batched else 1) for seen in requests) / 1e6


def list_price(requests):
    """With no cache and no batch."""
    priced = ((seen, PRICES[seen.model]) for seen in requests)
    return (
        sum(s.input_tokens * price["input"] + s.output_tokens * price["output"] for s, price in priced) / 1e6
    )


def _charge(seen):
    price = PRICES[seen.model]
    return (
        (seen.input_tokens - seen.cache_read - seen.cache_write) * price["input"]
        + seen.cache_read * price["read"]
        + seen.cache_write * price[seen.ttl]
        + seen.output_tokens * price["output"]
    )
