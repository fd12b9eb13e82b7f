"""Labels laid on lines of text, with no picture."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from calibration.matching import Column
from calibration.ocr import BLANK, CHARACTERS, Box, Line
from calibration.proposals import propose

PITCH = 10


def lines(*rows):
    """Read for sure, one row under the other."""
    made = []
    for row, text in enumerate(rows):
        box = Box(np.array([len(text) * PITCH / 2, 20.0 * row]), *np.eye(2), len(text) * PITCH + 10, 18)
        points = np.array([(PITCH * (i + 0.5), 20.0 * row) for i, sign in enumerate(text) if sign != " "])
        made.append(Line(box, points, np.eye(BLANK)[[*map(CHARACTERS.index, text.replace(" ", ""))]]))
    return made


def columns(proposal):
    return np.rint(proposal.points[:, 0] / PITCH - 0.5).astype(int).tolist()


ROWS = st.lists(st.text("0123456789", min_size=3, max_size=8), min_size=1, max_size=4)
WORD = st.text("ACEFHK", max_size=4)


@given(ROWS, WORD, WORD)
def test_a_label_is_found_through_its_rows_among_other_text(rows, before, after):
    seen, label = lines("HELP", *(f"{before} {row} {after}" for row in rows)), "".join(rows)
    (found,) = propose(seen, {"number": label})
    assert (found.text, found.row_lengths) == (label, tuple(map(len, rows)))
    assert columns(found) == [len(before) + 1 + i for row in rows for i in range(len(row))]


def test_a_character_that_was_missed_misread_or_made_up_moves_no_other():
    for text, read in (("8986 0123456", "8986?0123456"), ("8986B0123456", "8986B0123456")):
        (found,) = propose(lines(text), {"number": "898670123456"})
        assert (found.text, columns(found)) == (read, [*range(12)])
    (found,) = propose(lines("898617012345"), {"number": "89867012345"})
    assert columns(found) == [0, 1, 2, 3, *range(5, 12)]


def test_every_copy_is_found_and_no_character_serves_two_fields():
    record = {"iccid": "8986001234", "batch": "8600", "pin": "7456", "puk": "55501999"}
    found = propose(lines("8986001234", "PIN 7456", "89860", "01234"), record)
    assert [(one.field, one.row_lengths) for one in found] == [
        ("iccid", (10,)),
        ("iccid", (5, 5)),
        ("pin", (4,)),
    ]


@given(st.integers(0, 1999))
def test_only_an_exact_value_of_a_job_is_found(counter):
    column = Column("number", [f"89860{i:05}" for i in range(0, 2000, 2)])
    shown = column.shown_in(lines("NO 89860 A1", f"{counter:05} B2"))
    assert shown == [f"89860{counter:05}"] * (counter % 2 == 0)
