"""The stated limits on input, set well above real use."""

from draftjury.errors import InputError

MEGABYTE = 1024 * 1024
MAX_TEXT_BYTES = 2 * MEGABYTE
MAX_DOCUMENT_BYTES = 100 * MEGABYTE
MAX_PAGE_BYTES = 10 * MEGABYTE
MAX_TAGS = 1_000_000
MAX_TABLE_BYTES = 1024 * MEGABYTE
MAX_TABLE_ROWS = 5_000_000
MAX_WRITERS = 2_000


def check_size(size: int, limit: int, source: str, what: str) -> None:
    if size > limit:
        raise InputError(
            f"{source}: {what} is over the limit of {limit // MEGABYTE} MB. Shorten or split it."
        )


def check_tags(count: int, source: str) -> None:
    if count > MAX_TAGS:
        raise InputError(
            f"{source}: the document's formatting is over the limit "
            f"of {MAX_TAGS:,} tags. Save it as plain text."
        )


def check_writers(count: int, source: str) -> None:
    if count > MAX_WRITERS:
        raise InputError(
            f"{source}: there are more writers than the limit of {MAX_WRITERS:,}. "
            "Check that each writer has one name, or rank them in smaller groups."
        )
