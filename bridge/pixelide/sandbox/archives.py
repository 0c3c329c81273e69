"""Between trees of files and tar archives.

tarfile takes 30 microseconds over a header, which is most of the cost of moving a repository. So plain
headers are read and written here, and it is left those with long names, links and extensions.
"""

import os
import struct
import tarfile
from collections.abc import Iterator
from io import BytesIO
from zlib import adler32

from pixelide.models.files import Entry, Files

_BLOCK = tarfile.BLOCKSIZE
_TYPES = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}
# The name, mode, size, checksum, type and format.
_HEADER = struct.Struct("100s8s16x12s12x8sc100x8s")
# What follows the type, in a header that names no link and no owner.
_REST = (bytes(100) + tarfile.GNU_MAGIC).ljust(_BLOCK - 157, b"\0")
_REST_SUM = sum(_REST) + sum(b" " * 8)
_PADDING = [bytes(-size % _BLOCK) for size in range(_BLOCK)]


def _header(name: str, entry: Entry, modified: int) -> bytes:
    kind, encoded = _TYPES[entry.kind], os.fsencode(name)
    size = len(entry.content) if entry.kind == "file" else 0
    if entry.kind == "link" or len(encoded) >= tarfile.LENGTH_NAME or size >= 8**11:
        member = tarfile.TarInfo(name)
        member.type, member.mode, member.mtime, member.size = kind, entry.mode, modified, size
        member.linkname = os.fsdecode(entry.content) if entry.kind == "link" else ""
        return member.tobuf(tarfile.GNU_FORMAT)
    fields = encoded.ljust(100, b"\0") + b"%07o\0%07o\0%07o\0%011o\0%011o\0" % (
        entry.mode,
        0,
        0,
        size,
        modified,
    )
    # Begun at 0, the low half of Adler-32 is the sum of so few bytes.
    checksum = (adler32(fields, 0) & 0xFFFF) + kind[0] + _REST_SUM
    return b"%s%06o\0 %s%s" % (fields, checksum, kind, _REST)


def pack(files: Files, modified: int) -> bytes:
    """`modified` is every file's time, in seconds."""
    parts = []
    for name in sorted(files):
        entry = files[name]
        parts.append(_header(name, entry, modified))
        if entry.kind == "file":
            parts += entry.content, _PADDING[len(entry.content) % _BLOCK]
    return b"".join([*parts, bytes(2 * _BLOCK)])


def _plain(data: bytes, at: int) -> tuple[bytes, int, int, bytes] | None:
    """The name, mode, size and type, if the header at `at` is a sound one of GNU's for a file or folder."""
    if at + _BLOCK > len(data):
        return None
    name, mode, size, checksum, kind, magic = _HEADER.unpack_from(data, at)
    mode, size = mode[:-1], size[:-1]
    if magic != tarfile.GNU_MAGIC or kind not in b"05" or not (mode + size).isdigit():
        return None
    halves = adler32(data[at : at + 148], 0) & 0xFFFF, adler32(data[at + 156 : at + 412], 0) & 0xFFFF
    if checksum != b"%06o\0 " % (sum(halves) + sum(b" " * 8)):
        return None
    return name.partition(b"\0")[0], int(mode, 8), int(size, 8), kind


def members(data: bytes) -> Iterator[tuple[str, Entry | None]]:
    """Each name, with None for what is no file, folder or link. Raises TarError or ValueError if damaged."""
    stream, at = BytesIO(data), 0
    while True:
        if plain := _plain(data, at):
            encoded, mode, size, kind = plain
            name, start, link = os.fsdecode(encoded), at + _BLOCK, ""
            is_file, is_folder = kind == tarfile.REGTYPE, kind == tarfile.DIRTYPE
            at = start + (size + -size % _BLOCK if is_file else 0)
        else:
            stream.seek(at)
            with tarfile.open(fileobj=stream, mode="r:") as archive:
                if not (member := archive.next()):
                    return
            if member.size < 0 or archive.offset < member.offset_data + member.size * member.isfile():
                raise ValueError("its files overlap")
            name, mode, size, start = member.name, member.mode, member.size, member.offset_data
            is_file, is_folder, link = member.isfile(), member.isdir(), member.linkname * member.issym()
            at = archive.offset
        if at > len(data):
            raise ValueError("it is cut short")
        if is_file:
            yield name, Entry(data[start : start + size], "file", mode & 0o777)
        elif is_folder:
            yield name, Entry(b"", "folder", mode & 0o777 | 0o700)
        else:
            yield name, Entry(os.fsencode(link), "link") if link else None
