"""From blocks of bytes to text, without waiting for more blocks than are needed.

Text is UTF-8 until its bytes show otherwise. Only then is charset-normalizer asked, and only then imported,
because an export may be installed without it.
"""

import codecs
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain

from spansieve.core.errors import InputError, quote

Note = Callable[[str, str, str], None]
"""Takes the kind, the place and the message of a problem."""

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's mark, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WESTERN = "cp1252"
_UTF16 = ["utf_16_le", "utf_16_be"]
# Bytes that Windows-1252 lacks, and runs of them that only another script has.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[\x80-\xff]{8}")


def decode_blocks(blocks: Iterator[bytes], name: str, encoding: str | None, note: Note) -> Iterator[str]:
    """Yield the text of each block, without a byte-order mark. A given `encoding` overrules detection."""
    start = next(blocks, b"")
    encoding = encoding or _opening_encoding(start, name)
    decoder, line = _decoder(encoding or "utf-8"), 1
    is_first, is_ascii, is_western = True, True, False
    for block in chain([start], blocks, [b""]):
        if is_western and not _fits(_WESTERN, block):
            raise InputError(
                f"{name}:{line}: from here on, the file is not in the encoding that it began in. "
                "Save it as UTF-8, or give --encoding."
            )
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            place = f"{name}:{line + error.object[: error.start].count(10)}"
            undecoded = decoder.getstate()[0] + block
            if encoding is None and b"\0\0" in block:
                raise not_text(name) from error
            # ASCII reads the same in both, so the change can come anywhere in a file.
            if encoding or not is_ascii or not _detect(undecoded, [_WESTERN], place):
                raise InputError(
                    f"{place}: the bytes {error.object[error.start : error.end]!r} are not {encoding or 'utf-8'}. "
                    "Save the file as UTF-8, or give --encoding, such as cp1252, cp1256 or gb18030."
                ) from error
            note("encoding", place, "not UTF-8, so read as Windows-1252. If that is wrong, give --encoding.")
            decoder, is_western = _decoder(_WESTERN), True
            text = decoder.decode(undecoded)
        except UnicodeError as error:
            raise InputError(f"{name}: cannot be read as {encoding} ({error}). Check --encoding.") from error
        if text:
            text, is_first = text.removeprefix("\ufeff") if is_first else text, False
            line, is_ascii = line + text.count("\n"), is_ascii and text.isascii()
            yield text


class NotTextError(InputError):
    """A file is binary, and of no kind that is read."""


def not_text(name: str) -> InputError:
    return NotTextError(f"{name}: this is a binary file of an unknown kind. Save it as text, xlsx or Parquet.")


def _opening_encoding(start: bytes, name: str) -> str | None:
    """The encoding that a file's first block shows, if any. UTF-16 can pass for UTF-8, so it cannot wait to fail."""
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if start.count(0) <= max(1, len(start) // 10):
        return None
    # The block may end within a character, so the sample ends with the last unit that has a zero.
    units = start[: len(start) // 2 * 2]
    return _detect(units[: units.rfind(0) // 2 * 2 + 2], _UTF16, name)


def _detect(sample: bytes, candidates: list[str], place: str) -> str | None:
    """The likeliest of these encodings. Left to choose among all, the library misreads short Western files."""
    try:
        from charset_normalizer import from_bytes
    except ImportError as error:
        raise InputError(
            f"{place}: this is not UTF-8 text, and detecting its encoding needs charset-normalizer. "
            "Give --encoding, such as cp1252 or utf-16-le, or run: pip install charset-normalizer"
        ) from error
    # No threshold of the library's tells a few words of Portuguese from Russian, so `_fits` does the refusing.
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    return next((match.encoding.replace("_", "-") for match in matches if _fits(match.encoding, sample)), None)


def _fits(encoding: str, sample: bytes) -> bool:
    """Whether these bytes can be text in this encoding, rather than binary data, another script or damaged UTF-8."""
    if encoding in _UTF16:  # spaces, digits and Latin letters have a zero for their high byte
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        return odd > 10 * even if encoding == "utf_16_le" else even > 10 * odd
    as_utf8 = sample.decode("utf-8", "replace")
    invalid = as_utf8.count("\ufffd")
    valid = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - invalid
    return valid * 10 <= invalid and not _NOT_WESTERN.search(sample)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not text encodings, such as base64
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError) as error:
        raise InputError(f"--encoding is {quote(encoding)}. Give a name such as utf-8, cp1252 or gb18030.") from error
