"""A journal's verdicts added up a page at a time, which is four times as fast as one by one."""

import sqlite3
from collections.abc import Iterator

import msgspec

from inspector.protocol.verdict import Verdict
from inspector.qa.trends import Summary, Trends
from inspector.records.journal_reader import JournalReader

_PAGE = 1000  # verdicts; their texts stay in the processor's cache
_SUMMARIES = msgspec.json.Decoder(Summary)


def add_journal(trends: Trends, journal: JournalReader, job_id: int | None, seqs: range) -> Iterator[Verdict]:
    """Add a job's verdicts among `seqs`, or all, and yield the rejects, oldest first."""
    # A page ends with its stretch, and a stretch's first card comes alone.
    while texts := journal.texts(job_id, seqs, min(_PAGE, trends.room or 1)):
        last = Verdict.model_validate_json(texts.pop())
        try:
            summaries = list(map(_SUMMARIES.decode, texts))
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise sqlite3.DatabaseError("a row is garbled") from None
        trends.add_passes(summaries)
        rejects = [text for text, each in zip(texts, summaries, strict=True) if each.verdict != "pass"]
        for verdict in (*map(Verdict.model_validate_json, rejects), last):
            trends.add(verdict)
            if not verdict.passed:
                yield verdict
        seqs = range(last.seq + 1, seqs.stop)
