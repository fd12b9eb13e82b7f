import random
import sqlite3
from contextlib import closing

import pytest

from inspector.errors import InputError
from inspector.protocol.verdict import Verdict
from inspector.qa.journal_trends import add_journal
from inspector.qa.trends import MEASURES, Trends
from inspector.records.journal import Journal
from inspector.records.journal_reader import JournalReader


def write(data, texts):
    with Journal(data) as journal:
        path = journal.path
    with closing(sqlite3.connect(path)) as database, database:
        rows = [(seq, seq % 2, text) for seq, text in enumerate(texts, 1)]
        database.executemany("INSERT INTO verdicts VALUES (?, ?, 'any', NULL, '', 0, ?)", rows)


@pytest.mark.parametrize(
    ("rejected", "job", "seqs"), [(0.05, None, range(1, 2**63)), (0.9, 1, range(99, 1400))]
)
def test_pages_add_up_as_single_verdicts_do(tmp_path, rejected, job, seqs):
    chance, verdicts = random.Random(0), []
    for seq in range(1, 1500):
        measures = {name: chance.choice([None, 0.25, 0.5, 1.0]) for name in MEASURES}  # exact in any order
        card = Verdict(
            seq=seq, verdict="pass", reason="ok", read="1" * (seq // 200), model=str(seq // 7), **measures
        )
        faulty = card.failed(chance.choice(["mismatch", "late"]), "").model_copy(update={"positions": (2,)})
        verdicts.append(faulty if chance.random() < rejected else card)
    write(tmp_path, [verdict.model_dump_json(warnings=False) for verdict in verdicts])
    chosen = [verdict for verdict in verdicts if verdict.seq in seqs and job in (None, verdict.seq % 2)]

    paged, single = Trends(), Trends()
    with JournalReader(tmp_path) as journal:
        assert list(add_journal(paged, journal, job, seqs)) == [one for one in chosen if not one.passed]
    for verdict in chosen:
        single.add(verdict)
    assert vars(paged) == vars(single)
    assert (list(paged.models), paged.rejects) == (list(single.models), single.rejects)


def test_a_garbled_row_is_named(tmp_path):
    sound = Verdict(seq=1, verdict="pass", reason="ok").model_dump_json()
    write(tmp_path, [sound, sound[:-9], sound])
    with pytest.raises(InputError, match="garbled"), JournalReader(tmp_path) as journal:
        list(add_journal(Trends(), journal, None, range(1, 9)))
