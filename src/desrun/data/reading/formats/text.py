"""From a text file's bytes to UTF-8 lines."""

import codecs

import pyarrow as pa
import pyarrow.compute as pc

from desrun.core.errors import InputError


def decode(raw: bytes, origin: str, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it was in."""
    if encoding is None and raw.isascii():
        return raw, "utf-8"
    from bs4.dammit import UnicodeDammit

    if encoding is None:
        # A few accents do not tell Windows-1252 from other code pages, so those must be named.
        found = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text, encoding = str(found.unicode_markup), str(found.original_encoding)
    else:
        try:
            text = raw.decode(encoding)
        except LookupError:
            raise InputError(
                f"dataset.encoding={encoding!r} is not a known text encoding"
            ) from None
        except UnicodeError as error:
            line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{origin}, line {line}: not {encoding}; set dataset.encoding"
            ) from None
    utf8 = raw if encoding == "utf-8" else text.encode(errors="replace")
    return utf8.removeprefix(codecs.BOM_UTF8), encoding


def as_lines(text: bytes, origin: str) -> bytes:
    """Every line then ends with LF or CR LF."""
    if b"\r" in text and occurs(rb"\r[^\n]", text):
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (at := text.find(b"\0")) >= 0:
        line, byte_order = text.count(b"\n", 0, at) + 1, "le" if at % 2 else "be"
        raise InputError(
            f"{origin}, line {line} holds a NUL byte: the file is damaged, or is not text or "
            f"a known format; if it is UTF-16, set dataset.encoding=utf-16-{byte_order}"
        )
    return text


def occurs(pattern: bytes, text: bytes, offset: int = 0) -> bool:
    """A search by Arrow, which scans several times faster than Python does."""
    bounds = pa.array([offset, len(text)], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(text)])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())
