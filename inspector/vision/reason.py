"""Why a card passed or failed."""

from enum import StrEnum


class Reason(StrEnum):
    """`OK` is the only one that passes. The first seven come from the image alone."""

    OK = "ok"
    MISMATCH = "mismatch"
    UNREADABLE = "unreadable"
    PRINT_DEFECT = "print_defect"
    NOT_FOUND = "not_found"
    MISPLACED = "misplaced"
    WRONG_DESIGN = "wrong_design"
    DUPLICATE = "duplicate"
    NO_EXPECTED = "no_expected"
    BAD_FRAME = "bad_frame"
    LATE = "late"
    STOPPED = "stopped"
    FAULT = "fault"
