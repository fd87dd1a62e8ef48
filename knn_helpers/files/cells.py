"""Turn the cells of a table into arrays, or say which cell is wrong."""

import io
import re
import warnings
from itertools import islice
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..checks import Array
from .layout import Layout
from .text import MARKS, Text, is_number
from .writing import unguarded

# Before 3.1, pandas can get the last digit of a float wrong unless it is asked not to.
OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
EXACT_FLOATS: Any = {"float_precision": "round_trip"} if OLD_PANDAS else {}


def parse(text: Text, layout: Layout, label: int | None) -> pd.DataFrame:
    """Return the filled rows, numbered as they come after `layout.lines_above`."""
    source = io.BytesIO(text.data)
    for _ in range(layout.lines_above):
        source.readline()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                source,
                sep=text.separator,
                decimal=text.decimal,
                names=range(layout.width + 1),  # one more, for a separator that ends a line
                dtype={} if label is None else {label: object},
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                **EXACT_FLOATS,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            line = int(found[1]) + layout.lines_above
            cause = f"line {line} has {found[2]} cells, more than the rows above it"
        else:
            cause = "a quote is never closed, so the file may be cut off"
        raise ValueError(f"{text.path}: {cause}") from None
    suspects = frame[frame[layout.used[0]].isna()]
    if len(blank := suspects.index[suspects.isna().all(axis=1)]):
        frame = frame.drop(index=blank)
    for column in sorted(set(frame.columns) - set(layout.used)):
        if (row := frame[column].first_valid_index()) is not None:
            _refuse(text, layout, row, int(column), "stands outside the table")
    return frame


def numbers(text: Text, layout: Layout, frame: pd.DataFrame, features: list[int]) -> Array:
    """Return the `features` columns as (rows, features) float64."""
    for column in features:
        if frame[column].dtype.kind not in "iuf":
            frame[column] = [_as_number(cell, text.decimal) for cell in frame[column]]
    x = np.empty((len(frame), len(features)))
    columns = [frame[column].to_numpy() for column in features]
    for start in range(0, len(x), 1024):  # in strips, as turning a table over is slow
        x[start : start + 1024] = np.array([c[start : start + 1024] for c in columns]).T
    finite = np.isfinite(x)
    if not finite.all():
        row, place = np.unravel_index(finite.argmin(), x.shape)
        _refuse(text, layout, frame.index[int(row)], features[place], "is not a number")
    return x


def _as_number(cell: object, decimal: str) -> float:
    if not isinstance(cell, str):
        return cell if isinstance(cell, int | float) and type(cell) is not bool else np.nan
    cell = cell.strip().replace("\u2212", "-")
    other_mark = "." if decimal == "," else ","
    return (
        float(cell.replace(",", ".")) if is_number(cell) and other_mark not in cell else np.nan
    )


def labels(text: Text, layout: Layout, frame: pd.DataFrame, column: int) -> Array:
    """Return a column of labels: integers, floats or text."""
    codes, found = pd.factorize(frame[column].fillna(""))
    typed = [unguarded(cell.strip()) for cell in found]
    if "" in typed:
        row = frame.index[int(np.argmax(codes == typed.index("")))]
        _refuse(text, layout, row, column, "is empty")
    if typed[codes[-1]].lower() in ("total", "totals", "sum") and codes[-1] not in codes[:-1]:
        _refuse(text, layout, frame.index[-1], column, "looks like a line of totals; delete it")
    # Labels become numbers only if they would be written as they were typed: 007 is text.
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", cell) for cell in typed):
        return np.array(list(map(int, typed)))[codes]
    values = [_as_number(cell, text.decimal) for cell in typed]
    faithful = all(
        cell.replace(",", ".") in (repr(value), repr(value).removesuffix(".0"))
        and value == value
        for cell, value in zip(typed, values)
    )
    return np.array(values if faithful and len(set(values)) == len(set(typed)) else typed)[
        codes
    ]


def _refuse(text: Text, layout: Layout, row: Any, column: int, why: str) -> NoReturn:
    rows = (found for found in text.rows(text.separator) if found[0] > layout.lines_above)
    line, cells = next(islice(rows, row, None))
    cell = cells[column] if column < len(cells) else ""
    if cell:
        cause = f"{cell[:40]!r} {why}"
        if re.fullmatch(r"[-+]?\d[\d., \u00a0']+", cell) and "number" in why:
            cause += f" with a decimal {MARKS[text.decimal]} and no thousands separators"
    elif column < len(cells):
        cause = "the cell is empty"
    else:
        cut = next(rows, None) is None
        cause = "the line ends early" + (", so the file may be cut off" if cut else "")
    name = repr(layout.heading(column)) if layout.heading(column) else f"{column} (from 0)"
    raise ValueError(f"{text.path}, line {line}, column {name}: {cause}")
