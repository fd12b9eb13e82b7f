"""From a PLC's command to the station's request. A PLC chooses a file by the number that starts its name."""

import re
from pathlib import Path

from inspector.errors import InputError
from inspector.line.plc.settings import PlcSettings
from inspector.protocol.product import MAX_PRODUCTS
from inspector.protocol.registers import WRAP_32, Command, FromPlc, checked_text
from inspector.protocol.requests import (
    MAX_CAPTURED,
    Capture,
    Clear,
    CloseJob,
    LoadJob,
    LoadModel,
    Move,
    Request,
    Void,
)

BY = "PLC"


def request_for(written: FromPlc, settings: PlcSettings, last_seq: int) -> Request:
    argument, product = written.argument, written.product or None
    if written.product > MAX_PRODUCTS and written.command >= Command.LOAD_JOB:
        raise InputError(f"there is no product {product}")
    match written.command:
        case Command.CLEAR:
            return Clear(by=BY)
        case Command.MOVE if argument:
            return Move(by=BY, record=argument)
        case Command.MOVE:
            raise InputError("records count from 1")
        case Command.VOID_SEQ:
            return Void(by=BY, seq=_unwrapped(argument, last_seq))
        case Command.VOID_NUMBER:
            return Void(by=BY, number=checked_text(written.void_number))
        case Command.LOAD_JOB | Command.LOAD_REPRINT:
            file = _numbered(settings.jobs, "jobs", "*", argument)
            return LoadJob(by=BY, file=file, product=product, reprint=written.command == Command.LOAD_REPRINT)
        case Command.CLOSE_JOB:
            return CloseJob(by=BY)
        case Command.LOAD_MODEL:
            return LoadModel(
                by=BY, file=_numbered(settings.models, "models", "*.model", argument), product=product
            )
        case Command.CAPTURE if argument <= MAX_CAPTURED:
            return Capture(by=BY, product=product, cards=argument)
        case Command.CAPTURE:
            raise InputError(f"at most {MAX_CAPTURED} cards are captured at once")
    raise InputError(f"there is no command {written.command}")


def number_of(file: str | Path | None) -> int:
    """0 if the name starts with no number that two registers hold. A hash such as 44ec… is no number."""
    digits = re.match(r"[0-9]+(?![0-9A-Za-z])", Path(file or "").name)
    return int(digits[0]) if digits and int(digits[0]) < WRAP_32 else 0


def _numbered(folder: Path | None, setting: str, pattern: str, number: int) -> str:
    if folder is None:
        raise InputError(f"the config names no `{setting}` folder for the PLC")
    files = sorted(file for file in folder.glob(pattern) if number and number_of(file) == number)
    if not files:
        raise InputError(f"no file's name starts with the number {number} in {folder}")
    if len(files) > 1:
        raise InputError(f"the number {number} starts both {files[0].name} and {files[1].name}")
    return str(files[0].absolute())


def _unwrapped(seq: int, last_seq: int) -> int:
    """The `seq` nearest to the last that has these low 32 bits."""
    return seq + WRAP_32 * max(0, round((last_seq - seq) / WRAP_32))
