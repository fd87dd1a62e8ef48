"""Any table file as delimited text, with its separator and its decimal mark."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pandas as pd
from bs4.dammit import UnicodeDammit

from .idx import UNSIGNED_BYTES
from .raw import check_size, read_bytes

SAMPLE = 200  # filled rows from which the shape of a table is worked out
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
MARKS = {",": "comma", ".": "point"}

Row = tuple[int, list[str]]  # the line on which a row ends, and its cells


class Text:
    """The UTF-8 `data` of a table, its `separator` and `decimal` mark, and a `sample`."""

    def __init__(self, path: Path) -> None:
        self.path, raw = path, read_bytes(path)
        if raw.startswith(UNSIGNED_BYTES):
            raise ValueError(f"{path} is an IDX file; give its folder to load_mnist")
        in_workbook = raw.startswith(b"PK\x03\x04")
        if in_workbook:
            text = _workbook_as_csv(path, raw)
        else:  # Excel saves UTF-8, UTF-16 with a byte-order mark, or Windows-1252
            text = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        if "\0" in text:
            raise ValueError(f"{path} is a binary file, not a table")
        self.data = text.encode()
        if b"\r" in self.data:
            self.data = self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.separator = "," if in_workbook else self._separator()
        if self.separator == " ":
            self.data = self.data.replace(b"\t", b" ")
        self.sample = self._sample(self.separator, SAMPLE)
        if not self.sample:
            raise ValueError(f"{path} is empty: it has only blank lines")
        self.decimal = self._decimal()

    def rows(self, separator: str) -> Iterator[Row]:
        """Yield every row, the empty ones too."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, [cell.strip() for cell in cells]
        except csv.Error:
            raise ValueError(
                f"{self.path}, line {reader.line_num}: a cell has no end; is a quote unclosed?"
            ) from None

    def _sample(self, separator: str, size: int) -> list[Row]:
        return list(islice((row for row in self.rows(separator) if any(row[1])), size))

    def _separator(self) -> str:
        """Of the separators that split most lines, take the one that frees most numbers."""
        numbers = {}
        for separator in "\t;|,":
            try:
                rows = [cells for _, cells in self._sample(separator, 40)]
            except ValueError:  # a very long line that this separator does not split
                continue
            if 2 * sum(sum(map(bool, cells)) > 1 for cells in rows) >= len(rows):
                numbers[separator] = sum(is_number(cell) for row in rows for cell in row)
        return max(numbers, key=numbers.__getitem__, default=" ")

    def _decimal(self) -> str:
        usual = "," if self.separator == ";" else "."
        if self.separator != ";" and (b'"' if self.separator == "," else b",") not in self.data:
            return usual
        # The first few hundred numbers with a mark decide, however late they come.
        edge = re.escape(self.separator.encode()) + rb'\n" '
        cell = rb"(?<![^%s])[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?(?![^%s])" % (edge, edge)
        if self.separator == ",":  # only quotes can keep a comma inside a cell
            cell = rb'(?<=")[-+]?\d*(,)\d+(?:[eE][-+]?\d+)?(?=")|\d(\.)\d'
        found = list(islice(re.finditer(cell, self.data), 2000))
        marks = Counter(match[match.lastindex or 0].decode() for match in found)
        mark = max([usual, *marks], key=marks.__getitem__)
        thousands = rb"[-+]?[1-9]\d{0,2}[.,]\d{3}"
        if mark != usual and all(re.fullmatch(thousands, match[0]) for match in found):
            line = self.data.count(b"\n", 0, found[0].start()) + 1
            raise ValueError(
                f"{self.path}, line {line}: the {MARKS[mark]} in {found[0][0].decode()} may "
                "mark decimals or thousands; save the file with no thousands separators "
                f"and a decimal {MARKS[usual]}"
            )
        return mark


def is_number(cell: str) -> bool:
    """Say whether `cell` is a number, with either decimal mark."""
    return NUMBER.fullmatch(cell) is not None


def _workbook_as_csv(path: Path, raw: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise ValueError(f"{path} is a zip archive but no .xlsx workbook; unpack it")
            check_size(path, sum(part.file_size for part in archive.infolist()))
        sheets = pd.read_excel(
            io.BytesIO(raw), sheet_name=None, header=None, dtype=object, na_filter=False
        )
    except (zipfile.BadZipFile, KeyError, ParseError):
        raise ValueError(f"{path} is a cut-off or damaged workbook or zip archive") from None
    tables = [name for name, sheet in sheets.items() if min(sheet.shape) > 1]
    if len(tables) > 1:
        raise ValueError(f"{path} has tables on the sheets {tables}; save one by itself")
    return max(sheets.values(), key=lambda sheet: sheet.size).to_csv(header=False, index=False)
