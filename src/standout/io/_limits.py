"""How much input is accepted. Each limit is far above real use, and is checked before memory is spent."""

from standout.errors import require

MEMORY_BYTES = 32 * 10**9
TEXT_BYTES = 8 * 10**9
WORKBOOK_BYTES = 2 * 10**9
COLUMNS = 1_000_000
LINE_BYTES = 50 * 10**6
PREAMBLE_LINES = 100_000
SHEET_BYTES = 500 * 10**6

# Real tables shrink 2 to 100 times. Small files are exempt, since they can do no harm.
PACKING_RATIO = 250
HARMLESS_BYTES = 2**23


def size_text(n_bytes: float) -> str:
    """A size for a message."""
    for unit, name in ((1e9, "GB"), (1e6, "MB")):
        if n_bytes >= unit:
            return f"{n_bytes / unit:,.1f} {name}"
    return f"{n_bytes / 1e3:,.0f} kB"


def require_room(n_columns: int, n_rows: int) -> None:
    """Refuse a table whose numbers would not fit in memory."""
    require(
        8 * n_columns * n_rows <= MEMORY_BYTES,
        f"its values are past the limit of {size_text(MEMORY_BYTES)} in memory.",
    )


def require_unpackable(unpacked: int, packed: int, limit: int) -> None:
    """Refuse a file that is over `limit` when unpacked, or is packed more tightly than real data can be."""
    require(
        unpacked <= max(HARMLESS_BYTES, PACKING_RATIO * packed),
        f"its {size_text(packed)} unpack to more than {PACKING_RATIO} times as much, which is past the limit "
        "for compressed input. If the file is sound, unpack it first.",
    )
    require(unpacked <= limit, f"it is past the limit of {size_text(limit)} for such a file.")
