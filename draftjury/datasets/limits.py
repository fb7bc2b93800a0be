"""The stated limits on input, set well above real use."""

MAX_TEXT_BYTES = 2 * 1024 * 1024
MAX_DOCUMENT_BYTES = 100 * 1024 * 1024
MAX_WRITERS = 2_000
MAX_TABLE_ROWS = 5_000_000
