"""Following the hash chain through the journal, to find the first row that is not as it was written."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.records.journal_chain import EVENT_COLUMNS, VERDICT_COLUMNS, Head
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_witness import Witness

_LINKS = f"""
SELECT place, link, chain.seq, event, verdicts.seq, {VERDICT_COLUMNS}
FROM chain LEFT JOIN verdicts ON event IS NULL AND verdicts.seq = chain.seq ORDER BY place
"""
_VOIDS = "SELECT seq FROM chain WHERE event NOT NULL AND seq NOT NULL"
_VOIDED = "SELECT seq FROM verdicts WHERE voided"
_UNCHAINED = {  # each gives the seq at which the row stands, and its own number
    "verdict {} was inserted": """
        SELECT seq, seq FROM verdicts WHERE seq NOT IN (SELECT seq FROM chain WHERE event IS NULL)""",
    "event {} was inserted": """
        SELECT seq, id FROM events WHERE id NOT IN (SELECT event FROM chain WHERE event NOT NULL)""",
    "verdict {} was changed: it is marked as void, and was never voided": f"""
        SELECT seq, seq FROM ({_VOIDED} EXCEPT {_VOIDS})""",
    "verdict {} was changed: it was voided, and is not marked as void": f"""
        SELECT seq, seq FROM verdicts WHERE seq IN ({_VOIDS}) AND NOT voided""",
}


class Audit(NamedTuple):
    head: Head  # as far as the chain holds
    fault: str  # empty if there is none
    losses: list[str]  # the times that a station found its journal lost, as it then said


def audit(data: Path, head: str | None = None) -> Audit:
    """`head` is one that was noted earlier. It shows a chain that was rewritten or cut since then."""
    evidence = Witness(data).inside()  # first, since a running line moves on
    heads = dict([_place_of(head)] if head else [])
    if evidence:
        heads.setdefault(evidence.place, evidence.head)
    with JournalReader(data) as journal, journal.snapshot() as database:
        if journal.head() is None:
            raise InputError(f"{journal.path} has format 1, with no chain; running the line once adds it")
        database.text_factory = lambda text: text.decode(errors="replace")
        reached, faults = _follow(database, heads)
        faults += _unchained(database)
        stops = (
            "SELECT time || ': ' || detail FROM events WHERE kind = 'stop' AND detail LIKE 'The journal %'"
        )
        losses = [loss for (loss,) in database.execute(stops)]
    return Audit(reached, min(faults, default=(0, ""), key=lambda fault: fault[0])[1], losses)


def _follow(database: sqlite3.Connection, heads: dict[int, str]) -> tuple[Head, list[tuple[int, str]]]:
    """How far the chain holds, and the fault there with the seq at which it stands."""
    head, last_seq, last = Head(), 0, (None, None)
    for place, link, seq, event, found, *row in database.execute(_LINKS):
        if event is None:
            last_seq = seq or last_seq
        else:
            row = found = database.execute(
                f"SELECT {EVENT_COLUMNS} FROM events WHERE id = ?", (event,)
            ).fetchone()
        if place != head.place + 1:
            fault = f"the row after {_name(*last)} was removed"
        elif found is None:
            fault = f"{_name(seq, event)} was removed"
        elif (following := head.after(seq, event, row)).link != link:
            fault = f"{_name(seq, event)} was changed"
        elif place in heads and heads[place] != str(following):
            fault = f"the chain was rewritten at or before {_name(seq, event)}: it lacks {heads[place]}"
        else:
            head, last = following, (seq, event)
            continue
        return head, [(last_seq, fault)]
    if max([*heads, *database.execute("SELECT place FROM line").fetchone()]) > head.place:
        return head, [(last_seq + 1, f"the rows after {_name(*last)} were removed")]
    return head, []


def _unchained(database: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    for fault, query in _UNCHAINED.items():
        if found := database.execute(f"{query} ORDER BY 1 LIMIT 1").fetchone():
            yield found[0], fault.format(found[1])


def _name(seq: int | None, event: int | None) -> str:
    return f"event {event}" if event else f"verdict {seq}" if seq else "the start"


def _place_of(head: str) -> tuple[int, str]:
    head = "".join(head.split()).lower()
    place, _, link = head.partition("-")
    if not (place.isascii() and place.isdigit() and len(place) < 20 and int(place) and len(link) == 64):
        raise InputError("a head is a number, a hyphen and 64 hex digits, as `inspector status` shows it")
    return int(place), head
