"""Unpacking the zips of an upload beside its other files."""

import io
import lzma
import zipfile
import zlib
from pathlib import Path

from inspector.console.uploads import MAX_FILE_BYTES, MAX_FILES, plain_name
from inspector.errors import InputError
from inspector.records.files import write_sealed
from inspector.secrecy.sealing import unsealed

MAX_UNPACKED_BYTES = 4_000_000_000
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    ValueError,
    OSError,
)


def unpack_zips(folder: Path, room_bytes: float) -> None:
    """Their own folders are dropped, since a list finds an image by its name alone."""
    for archive in sorted(path for path in folder.iterdir() if path.suffix.lower() == ".zip"):
        try:
            with zipfile.ZipFile(io.BytesIO(_content(archive))) as opened:
                room_bytes -= _unpack(opened, archive, min(room_bytes, MAX_UNPACKED_BYTES))
        except InputError:
            raise
        except _UNREADABLE as error:
            raise InputError(f"{archive.name} is damaged, or no ordinary zip. Make it again.") from error
        archive.unlink()


def _unpack(opened: zipfile.ZipFile, archive: Path, room_bytes: float) -> int:
    """Gives the bytes written, which `zipfile` holds to what the archive declares."""
    named = ((member.filename.replace("\\", "/").rpartition("/")[2], member) for member in opened.infolist())
    members = [(name, member) for name, member in named if name and not name.startswith(".")]
    sizes = [member.file_size for _, member in members]
    if len(members) > MAX_FILES or sum(sizes) > room_bytes or max(sizes, default=0) > MAX_FILE_BYTES:
        raise InputError(f"{archive.name} holds more than the console can take. Upload fewer scans.")
    if any(member.flag_bits & 1 for _, member in members):
        raise InputError(f"{archive.name} has a password. Unpack it, and upload its files.")
    for name, member in members:
        with opened.open(member) as source:
            path, content = archive.with_name(plain_name(name)), source.read(member.file_size)
        if path.exists() and _content(path) != content:
            raise InputError(f"This upload has two files named {name}. Upload one folder at a time.")
        write_sealed(path, content)
    return sum(sizes)


def _content(path: Path) -> bytes:
    return unsealed(path.read_bytes(), path.name)
