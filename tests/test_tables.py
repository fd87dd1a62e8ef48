"""Tables as people hold them give the arrays of the clean file, or a message."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from knn_helpers import read_table
from knn_helpers.files import raw
from knn_helpers.files.writing import write_csv

X = [[(7 * i % 11) + 0.25, 40 - 3 * i, -i / 8] for i in range(12)]
Y = ["é", "NA", "007", "big cat"] * 3
FRAME = pd.DataFrame(X, columns=["u", "v", "w"]).assign(kind=Y)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
BODY = CLEAN.split("\n", 1)[1]
NUMBERED = FRAME.set_axis(range(1, 13))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CELLS = [list(FRAME), *FRAME.to_numpy().tolist()]
FORMS = {
    "clean": CLEAN,
    "no header": BODY,
    "label first": FRAME[["kind", "u", "v", "w"]].to_csv(index=False, header=False),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "R's write.csv": NUMBERED.to_csv(quoting=1),
    "R's write.table": NUMBERED.to_csv(sep=" ", quoting=2, index_label=False),
    "pandas' index": FRAME.set_axis(np.arange(12) * 5 % 12).to_csv(),
    "an ID column": FRAME.set_axis([f"s{i}" for i in range(12)]).to_csv(index_label="ID"),
    "row numbers under any name": NUMBERED.to_csv(index_label="Versuch"),
    "row numbers, no header": NUMBERED.to_csv(header=False),
    "numbers for names": FRAME.set_axis([0, 1, 2, "target"], axis=1).to_csv(index=False),
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing commas below the header": "u,v,w,kind\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "no final newline": CLEAN.strip(),
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "semicolons, no header": FRAME.to_csv(index=False, header=False, sep=";", decimal=","),
    "semicolons with points": CLEAN.replace(",", ";"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "aligned with spaces": "  " + FRAME.to_csv(index=False, sep=" ").replace("5 ", "5   "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("NA\n", "NA\n\n,,,\n  \n"),
    "title": "My table\nmade on 3 May, 2020\n\n" + CLEAN,
    "padded title": "My table,,,\n,,,\n" + CLEAN,
    "title, no header": "My table\n" + BODY,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook(CELLS),
    "xlsx with a title and notes": workbook([["Read me"]], [["My table"], [], *CELLS]),
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, *args, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *args, **options)

    return save_and_read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_arrays(read, form):
    table = read(FORMS[form])
    assert table.x.tolist() == X and table.y.tolist() == Y


def test_what_was_set_aside_is_noted(read):
    table = read("My table\n" + NUMBERED.to_csv(index_label="No"))
    assert (table.columns, table.label) == (["u", "v", "w"], "kind")
    assert table.notes == [
        "Line 1 was skipped as a title.",
        "Line 2 was read as the header.",
        "'No' was left out as row numbers.",
    ]


@pytest.mark.parametrize(
    ("content", "label", "x", "y"),
    [
        ("a,CLASS\n5,1\n7,-1", None, [[5], [7]], [1, -1]),
        ("x,y,class\n5,3,1\n7,4,0", None, [[5, 3], [7, 4]], [1, 0]),
        ("x,y,kind\n5,3,p\n7,4,q", None, [[5, 3], [7, 4]], ["p", "q"]),
        ("a,b\n5,1\n7,2", "A", [[1], [2]], [5, 7]),
        ("5,007\n7,7", -1, [[5], [7]], ["007", "7"]),
        ("0.5,1\n2.0,3", 0, [[1], [3]], [0.5, 2.0]),
        ("1.10,1\n1.1,3", "0", [[1], [3]], ["1.10", "1.1"]),
        ("Y,2,8\nI,5,1", None, [[2, 8], [5, 1]], ["Y", "I"]),
        ("a,1,2,3\nb,4,5,6", None, [[1, 2, 3], [4, 5, 6]], ["a", "b"]),
        ("1,True\n2,False", None, [[1], [2]], ["True", "False"]),
        ("a,0.1234567890123456789", None, [[0.1234567890123456789]], ["a"]),
        ("Title\nv,k\n1,a\n2,b", None, [[1], [2]], ["a", "b"]),
    ],
)
def test_finding_and_keeping_labels(read, content, label, x, y):
    table = read(content, label)
    assert table.x.tolist() == x and table.y.tolist() == y


def test_a_late_decimal_comma_and_a_long_file(read):
    table = read("a;5;3\nb;1;4\n" * 150_000 + "c;2,5;1\n")
    assert table.x.shape == (300_001, 2) and table.x[-1].tolist() == [2.5, 1]


def test_unlabelled(read):
    table = read("a,b\n1,2\n3,4", labelled=False)
    assert table.y is None and table.x.tolist() == [[1, 2], [3, 4]]


def test_a_doubtful_header_can_be_settled(read):
    content = "kind,400,410,420\na,5,1,7\nb,2,9,3\na,4,4,1"
    with pytest.raises(ValueError, match="line 1: 400, 410, 420, ... may be column names"):
        read(content)
    assert read(content, header=True).columns == ["400", "410", "420"]
    assert len(read(content, header=False).x) == 4


@pytest.mark.parametrize(
    ("content", "y"),
    [
        (FRAME[["w", "kind", "u", "v"]].to_csv(index=False), Y),
        (FRAME[["w", "u", "v"]].rename(columns=str.upper).to_csv(index=False), None),
        (FRAME.assign(kind="").to_csv(index=False), None),
        (BODY, Y),
        (FRAME[["u", "v", "w"]].to_csv(index=False, header=False), None),
    ],
)
def test_a_test_file_follows_the_training_table(read, content, y):
    table = read(content, like=read(CLEAN))
    assert table.x.tolist() == X and table.columns == ["u", "v", "w"]
    assert (table.y if y is None else table.y.tolist()) == y


def test_a_test_file_with_other_columns_names_them(read):
    with pytest.raises(ValueError, match=r"training table has \['w'\].*table.csv has \['z'\]"):
        read(CLEAN.replace("w,", "z,"), like=read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4", "which column is the label.*0: 'a', 1: 'b'"),
        ("a,b,k\n1,2,p\n\n3,,q\n5,6,p", "line 4, column 'b': the cell is empty"),
        ("T\na,b,k\n1,2,p\n3,?,q\n5,6,p", r"line 4, column 'b': '\?' is not a number"),
        ("a,b,k\n1,inf,p\n3,4,q", "line 2, column 'b': 'inf' is not a number"),
        ('a,k\n1,"p\nq"\nx,r\n2,r', "line 4, column 'a': 'x' is not a number"),
        ("1,x,p\n3,4,q\n5,6,q", r"line 1, column 1 \(from 0\): 'x' is not a number"),
        ("x,p\n3,p\n5,q", "line 1, column 0 .*'x' is not a number"),
        ("k,a\np,NA\nq,3\nq,5", "line 2, column 'a': 'NA' is not a number"),
        ("p,1 200\nq,3\nq,5", "line 1, .*no thousands separators"),
        ("p,1\nq,3\nTotal,4", "line 3, .*a line of totals"),
        ("k,a,b\np,1 cm,2\nq,3 cm,4", "Only the label may be text, but .*'a' has '3 cm'"),
        ("p,,\nq,3,4\np,5,6", "line 1, column 1 .*empty"),
        ("a,b,k\n1,2,p\n3,4,\n5,6,q", "line 3, column 'k': the cell is empty"),
        ("k,a,b\np,1,2\nq,3,4\nq,3", "line 4, column 'b': .*may be cut off"),
        ('a,k\n1,p\n2,"q', "quote is never closed"),
        ("a,1\nb,2\n" * 200 + "c,3,4\n", "line 401, column 2 .*'4' stands outside"),
        ("a,1\nb,2\n" * 200 + "c,3,4,5\n", "line 401 has 4 cells"),
        (
            'k,a\np,"1,200"\nq,950',
            "line 2: the comma in 1,200 may mark decimals or thousands",
        ),
        (
            "k;a\np;1.200\nq;950",
            "line 2: the point in 1.200 may mark decimals or thousands",
        ),
        ("k;a\np;1.200,5\nq;9,5\nq;7", "line 2, .*no thousands separators"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b,k\n", "no rows of numbers"),
        ("Dear reader,\nthis is a letter.\nYours\n", "is it a table"),
        ("<html><body>Not found", "an HTML page"),
        ('{"a": [1, 2]}', "JSON"),
        (b"%PDF-1.7", "a PDF"),
        (b"\x93NUMPY\x01\0", "a binary file"),
        (b"\0\0\x08\x01\0\0\0\0", "an IDX file"),
        (FORMS["gzip"][:-9], "cut off"),
        (FORMS["xlsx"][:-200], "cut-off or damaged workbook"),
        (workbook(CELLS, CELLS), "tables on the sheets"),
        (workbook([["T"], [], *CELLS[:3], [1, None, 2, "é"]]), "line 6, column 'v'"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_its_name_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"table.csv.*{message}"):
        read(content)


def test_an_unknown_label_lists_the_columns(read):
    with pytest.raises(ValueError, match="'sort' matches none of the columns 0: 'u'"):
        read(CLEAN, "sort")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit(read, monkeypatch, pack):
    monkeypatch.setattr(raw, "LARGEST", 1000)
    with pytest.raises(ValueError, match="more than the limit"):
        read(pack(b"a,1\n" * 300))


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    labels = ["=1+1", "@x", "-", "'=x", "-1", "a|b", "é", 'say "a,b"', "'quoted'"]
    write_csv(tmp_path / "t.csv", ["=v", "label"], [[-0.1, label] for label in labels])
    written = pd.read_csv(tmp_path / "t.csv")
    assert list(written["label"][:5]) == ["'=1+1", "'@x", "'-", "''=x", "-1"]
    assert list(written["'=v"]) == [-0.1] * len(labels)
    table = read_table(tmp_path / "t.csv")
    assert table.y.tolist() == labels and table.columns == ["=v"]


@pytest.mark.parametrize("end", ["\n", ",\n", "\n\n"])
def test_whole_numbers_of_any_size(read, end):
    for big in (7, 40_000, 2**70):
        table = read(f"id,k,a,b{end}1,007,-3,{big}{end}2, é,5,6{end}", "k")
        assert table.x.tolist() == [[-3, big], [5, 6]] and table.y.tolist() == ["007", "é"]


def test_a_late_value_in_an_empty_column_is_not_lost(read):
    with pytest.raises(ValueError, match="line 401, column 2 .*'4' stands outside"):
        read("a,1,\nb,2,\n" * 200 + "c,3,4\n")
