"""Write a table as CSV that a spreadsheet shows as text and `read_table` reads back."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[-+=@]")
SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8, with the byte-order mark that Excel needs if any text is not ASCII."""
    lines = [[guarded(cell) for cell in row] for row in (header, *rows)]
    plain = all(cell.isascii() for row in lines for cell in row if isinstance(cell, str))
    with path.open("w", newline="", encoding="utf-8" if plain else "utf-8-sig") as file:
        csv.writer(file).writerows(lines)


def guarded(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and FORMULA.match(cell) and not SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
