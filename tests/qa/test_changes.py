"""Which cards and changes a report covers."""

from inspector.qa.changes import Period, changes_in
from tests.line.station.test_ledger import Bench


def test_a_job_that_is_reprinted_later_does_not_take_the_changes_of_its_namesake(tmp_path):
    bench = Bench(tmp_path)
    for first, record in (1, 5), (101, 7):
        bench.load(first)
        bench.card(first)
        bench.ledger.move(record)
        bench.close()
    bench.load(records=[2], reprint=True)
    bench.card(2)
    bench.close()
    journal = bench.ledger.journal
    for job, record in (1, 5), (2, 7):
        moves = [one.detail for one in changes_in(journal, journal.job(job), Period()) if one.kind == "move"]
        assert moves == [f"list.csv from record 2 to {record}"]


def test_a_shift_keeps_its_cards_from_before_a_gap_that_a_lost_journal_left(tmp_path):
    bench = Bench(tmp_path)
    bench.load()
    cards = [bench.card(1), bench.card(2)]
    bench.ledger.note("stop", "a gap", skipped=10)
    cards += [bench.card(3), bench.card(4)]
    assert Period(cards[1].time, cards[3].time).seqs(bench.ledger.journal) == range(2, 14)
