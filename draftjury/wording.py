"""Figures as people read them, in the terminal and on pages."""

from collections.abc import Sequence


def number(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost == 0 or cost >= 0.1 else f"${cost:.4f}" if cost >= 0.0001 else "<$0.0001"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signed(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:+z.{digits}f}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def duration(seconds: float | None) -> str:
    return "an unknown time" if seconds is None else f"{seconds:,.1f} s"
