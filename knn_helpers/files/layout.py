"""Which lines of a table are its title and header, and what each column holds."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from statistics import median_high

from .text import Row, Text, is_number
from .writing import unguarded

LABEL_NAMES = ("label", "class", "target", "y")
MISSING = ("", "na", "n/a", "nan", "null", "?", "-", "#n/a", "inf", "-inf")
LIKE_A_NUMBER = re.compile(r"[-+$€£]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[%€]?")
ALWAYS_AN_INDEX = re.compile(r"|unnamed: \d+|id|rownames|row\.names")
PERHAPS_AN_INDEX = re.compile(r"#|(index|idx|row|line|no|nr|num)\.?|row[ _]?(id|no|num|number)")


class Layout:
    """The shape of a table, worked out from its first rows.

    `names` is the header, or None. `body` holds the first data rows, which start after
    `lines_above` lines. `used` lists the columns that hold anything, and `numeric` those
    that hold mostly numbers. `notes` says what was set aside.
    """

    def __init__(self, text: Text, label: object, header: bool | None) -> None:
        self.path, self.notes = text.path, list[str]()
        self.width = max(len(cells) for _, cells in text.sample)
        rows = [(line, row + [""] * (self.width - len(row))) for line, row in text.sample]
        titles = _count_titles(rows)
        self.notes += [f"Line {line} was skipped as a title." for line, _ in rows[:titles]]
        (line, first), self.body = rows[titles], [cells for _, cells in rows[titles + 1 :]]
        # R's write.table gives its row names no heading at all, not even an empty one.
        shifted = ["", *first[:-1]] if self._lacks_first_heading(first) else first
        if header is None:
            header = self._is_header(line, shifted, label)
        self.names = [unguarded(name) for name in shifted] if header else None
        if header:
            self.lines_above = line
            self.notes.append(f"Line {line} was read as the header.")
        else:
            self.lines_above = rows[titles - 1][0] if titles else 0
            self.body.insert(0, first)
        if not self.body:
            raise ValueError(f"{self.path} has no rows of numbers, only a heading")
        self.used = [i for i in range(self.width) if any(self.cells(i)) or self.heading(i)]
        self.numeric = self._numeric_columns()

    def cells(self, column: int) -> list[str]:
        """Return the first values of a column."""
        return [row[column] for row in self.body]

    def heading(self, column: int) -> str:
        """Return a column's heading, which may be empty."""
        return self.names[column] if self.names and column < self.width else ""

    def name(self, column: int) -> str:
        """Return a column's heading or, without one, its position from 0."""
        return self.heading(column) or f"column {column}"

    def named(self, name: str) -> list[int]:
        """Return the columns called `name`, in any letter case if none has it exactly."""
        exact = [i for i in self.used if self.name(i) == name]
        return exact or [i for i in self.used if self.name(i).lower() == name.strip().lower()]

    def is_index(self, column: int, least_rows: int) -> bool:
        """Say whether a column numbers or names the rows, and so measures nothing."""
        cells, heading = self.cells(column), self.heading(column).lower()
        whole, distinct = all(map(str.isdecimal, cells)), len(set(cells)) == len(cells)
        first = column == self.used[0]
        if self.names and (heading or first) and (whole or not any(map(is_number, cells))):
            if ALWAYS_AN_INDEX.fullmatch(heading) and (whole or distinct):
                return True
            if PERHAPS_AN_INDEX.fullmatch(heading) and distinct:
                return True
        if not (first and whole and len(cells) >= least_rows):
            return False
        counts_up = all(int(b) == int(a) + 1 for a, b in pairwise(cells))
        return counts_up and (int(cells[0]) <= 1 or not heading)

    def _numeric_columns(self) -> list[int]:
        def mostly_numbers(cells: list[str]) -> bool:
            given = {
                cell: n for cell, n in Counter(cells).items() if cell.lower() not in MISSING
            }
            numbers = sum(n for cell, n in given.items() if LIKE_A_NUMBER.fullmatch(cell))
            return 2 * numbers >= sum(given.values()) > 0

        return [i for i in range(self.width) if mostly_numbers(self.cells(i))]

    def _lacks_first_heading(self, first: list[str]) -> bool:
        if not self.body or first[-1] or not all(first[:-1]) or not all(self.cells(-1)):
            return False
        names = self.cells(0)
        counted = all(map(str.isdecimal, names)) or not any(map(is_number, names))
        return counted and len(set(names)) == len(names) and not any(map(is_number, first))

    def _is_header(self, line: int, first: list[str], label: object) -> bool:
        if not self.body:
            return not any(map(is_number, first))
        numeric = self._numeric_columns()
        words = [i for i, cell in enumerate(first) if cell and not is_number(cell)]
        if any(i not in numeric and first[i] in self.cells(i) for i in words):
            return False  # it has a label that comes again
        above = [first[i] for i in numeric if first[i].lower() not in MISSING]
        if words and not any(map(LIKE_A_NUMBER.fullmatch, above)) and (above or not numeric):
            return True
        for i in words:
            name = first[i].lower()
            is_a_letter = name == "y" and i not in numeric
            if name == str(label).lower() or (name in LABEL_NAMES and not is_a_letter):
                return True
        # Columns can be named 0, 1, 2 or 400, 410, 420, and then look like a row.
        if _evenly_rising(above) and not any(map(_evenly_rising, self.body[:10])):
            if not first[0] and 0 in numeric:
                return True
            raise ValueError(
                f"{self.path}, line {line}: {', '.join(above[:3])}, ... may be column names "
                "or a row; name the columns with words, or pass header=True or header=False"
            )
        return False


def _count_titles(rows: list[Row]) -> int:
    """Count the leading rows that are neither a header nor data, however broken."""
    filled = [[cell for cell in cells if cell] for _, cells in rows]
    if not any(is_number(cell) for cells in filled for cell in cells):
        return 0
    typical = median_high(map(len, filled[len(filled) // 2 :]))
    for count, cells in enumerate(filled[:-1]):
        below = filled[count + 1 :]
        if is_number(cells[0]) or any(cells[0] in row for row in below):
            return count
        header_below = any(
            len(row) >= max(typical - 1, len(cells) + 1) and not any(map(is_number, row))
            for row in takewhile(lambda row: not _is_data(row, typical), below)
        )
        # A header may lack one heading, that of the row numbers. A title lacks more.
        only_words, short = not any(map(is_number, cells)), len(cells) < typical - 1
        if header_below + only_words + short < 2:
            return count
    return len(rows) - 1


def _is_data(cells: list[str], typical: int) -> bool:
    return len(cells) >= typical and any(map(is_number, cells))


def _evenly_rising(cells: list[str]) -> bool:
    values = [int(cell) for cell in cells if cell.isdecimal()]
    steps = {b - a for a, b in pairwise(values)}
    return len(values) >= max(3, len(cells) - 1) and len(steps) == 1 and min(steps) > 0
