"""The bytes of a file, unpacked; or what the file is, if it is plainly something else."""

import gzip
import re
import zlib
from pathlib import Path

LARGEST = 1 << 30  # bytes, unpacked
MISTAKES = {
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body)\b": (
        "an HTML page, perhaps the error page of a failed download"
    ),
    rb"\s*<\?xml": "an XML document",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx or CSV",
    rb'\s*(\{\s*"|\[\s*[{\[])': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}


def read_bytes(path: Path) -> bytes:
    """Return the contents of `path`, gunzipped if its first bytes say so."""
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        chunks: list[bytes] = []
        size = 0 if path.stat().st_size <= LARGEST else LARGEST + 1
        try:
            while (chunk := source.read(1 << 22)) and size <= LARGEST:
                chunks.append(chunk)
                size += len(chunk)
        except EOFError:
            raise ValueError(f"{path} is cut off: its gzip stream ends early") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is a damaged gzip file: {error}") from None
    if size > LARGEST:
        raise ValueError(f"{path} holds more than the limit of {LARGEST / 2**30:g} GiB")
    raw = b"".join(chunks)
    if not raw:
        raise ValueError(f"{path} is empty")
    for start, what in MISTAKES.items():
        if re.match(start, raw[:1000]):
            raise ValueError(f"{path} is not a data file but {what}")
    return raw
