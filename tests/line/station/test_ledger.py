"""The rules of staying in step, against a real journal and with no socket."""

import sqlite3
from pathlib import Path

import pytest

from inspector.errors import InputError
from inspector.jobs.store import StoredList
from inspector.line.job_files import prepare_job, settle_job
from inspector.line.station.ledger import Ledger
from inspector.protocol.requests import LoadJob, Void
from inspector.protocol.verdict import Verdict
from inspector.vision.reason import Reason


def number(record):
    return str(1000 + record)


class Bench:
    """A ledger, with cards that are read perfectly."""

    def __init__(self, data, stop_after=10):
        self.data, self.stop_after = data, stop_after
        self.ledger = None
        self.restart()

    def restart(self):
        if self.ledger:
            self.ledger.journal.close()
        self.ledger = Ledger(self.data, self.stop_after)
        self.ledger.resume("frames")

    def load(self, first=1, count=30, records=None, **how):
        file = self.data / "list.csv"
        file.write_text("number\n" + "\n".join(map(number, records or range(first, first + count))))
        request = LoadJob(file=str(file), **how)
        prepared = prepare_job(request, self.data)
        return self.ledger.load_job(request, StoredList(self.data, prepared.listing), prepared)

    def card(self, printed, own=None, overdue=lambda: False):
        progress, read = self.ledger.progress, number(printed) if printed else ""
        halted = progress.stop is not None
        expected, record = (
            (None, None) if halted else self.ledger.rules.expectation(progress, own and number(own))
        )
        if halted or not read or not expected:
            reason = Reason.STOPPED if halted else Reason.NO_EXPECTED if read else Reason.NOT_FOUND
        else:
            reason = Reason.OK if read == expected else Reason.MISMATCH
        verdict = Verdict(
            seq=progress.seq + 1,
            verdict="pass" if reason == "ok" else "fail",
            reason=reason,
            expected=expected,
            read=read,
            frame="frame",
            record=record,
            job_id=progress.job and progress.job.id,
        )
        return self.ledger.commit(verdict, overdue, halted)[0]

    def reasons(self, *printed):
        return [self.card(each).reason for each in printed]

    def close(self):
        return settle_job(self.data, self.ledger.close_job().id)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_every_verdict_uses_a_record_until_the_list_is_used_up(bench):
    bench.load(count=4)
    verdicts = [
        bench.card(1),
        bench.card(None),
        bench.card(3, overdue=lambda: True),
        bench.card(4),
        bench.card(5),
    ]
    assert [(verdict.reason, verdict.record) for verdict in verdicts] == [
        *[("ok", 1), ("not_found", 2), ("late", 3), ("ok", 4)],
        ("no_expected", None),
    ]


def test_a_remake_passes_once_and_does_not_advance_the_list(bench):
    bench.load()
    assert bench.reasons(1, None) == ["ok", "not_found"]
    assert [bench.card(2, own=2).reason for _ in range(2)] == ["ok", "duplicate"]
    assert bench.card(3).record == 3


def test_a_number_stays_passed_through_a_restart_until_it_is_voided(bench):
    bench.load()
    bench.card(1)
    bench.restart()
    assert bench.card(1, own=1).reason == "duplicate"
    assert bench.ledger.void(Void(number="10 01")).seq == 1
    assert bench.card(1, own=1).passed
    for request in Void(seq=2), Void(seq=99), Void(number=number(2)):
        with pytest.raises(InputError, match="no pass to void"):
            bench.ledger.void(request)


def test_a_number_passes_once_with_no_job_open_too(bench):
    assert [bench.card(1, own=1).reason for _ in range(2)] == ["ok", "duplicate"]
    bench.load(first=50)
    bench.close()
    assert bench.card(1, own=1).reason == "duplicate"


def test_a_pass_whose_commit_overruns_the_deadline_is_late_and_frees_its_number(bench):
    bench.load()
    assert bench.card(1, overdue=iter([False, True]).__next__).reason == "late"
    bench.restart()
    assert [verdict.reason for verdict in bench.ledger.journal.verdicts()] == ["late"]
    assert bench.ledger.progress.counters.reasons == {"late": 1}
    assert bench.card(1, own=1).passed


def test_verdicts_that_share_a_commit_are_kept_or_lost_together(bench):
    bench.load()
    with pytest.raises(sqlite3.Error), bench.ledger.together():
        bench.reasons(1, 2)
        raise sqlite3.OperationalError("disk full")
    with bench.ledger.together():
        assert [bench.card(1).reason, bench.card(1, own=1).reason] == ["ok", "duplicate"]
    bench.restart()
    assert (bench.ledger.progress.seq, bench.ledger.progress.job.position) == (2, 2)


def test_ten_rejects_in_a_row_stop_the_line_through_a_restart(bench):
    bench.load()
    bench.reasons(*[None] * 9, 10, *[None] * 9)
    assert bench.ledger.progress.stop is None
    bench.card(None)
    bench.restart()
    assert bench.ledger.progress.stop.cause == "rejects"
    assert (bench.card(21).reason, bench.ledger.progress.job.position) == ("stopped", 21)
    bench.ledger.clear()
    assert bench.reasons(None, 22) == ["not_found", "ok"]
    assert [event.kind for event in bench.ledger.journal.events()][:3] == ["clear", "start", "stop"]


@pytest.mark.parametrize(("offset", "cards"), [(1, 2), (-1, 2), (5000, 10)])
def test_a_slip_passes_nothing_and_stops_the_line_naming_the_record(bench, offset, cards):
    bench.load(count=6000)
    bench.reasons(1, 2)
    assert set(bench.reasons(*range(3 + offset, 3 + offset + cards))) == {"mismatch"}
    stop, last = bench.ledger.progress.stop, 2 + cards
    assert (stop.cause, stop.looks_like, stop.resume_at) == ("slip", last + offset, last + offset + 1)
    assert bench.ledger.progress.job.position == last + 1


@pytest.mark.parametrize(
    ("printed", "resume_at"),
    [
        ((1, 2, 4, 5), 6),  # in the job's last cards
        ((2, None, 4), 5),  # with an unreadable card between
        ((1, 3, 2, 4), None),  # two cards have changed places
        ((2, 2, 4), None),  # two misprints, with a good card between
    ],
)
def test_two_rejects_at_one_offset_are_a_slip(bench, printed, resume_at):
    bench.load(count=5)
    bench.reasons(*printed)
    stop = bench.ledger.progress.stop
    assert (stop and stop.resume_at) == resume_at


def test_a_reject_that_bears_its_own_number_is_evidence_against_a_slip(bench):
    bench.load()
    bench.card(2), bench.card(2, overdue=lambda: True), bench.card(4)
    assert bench.ledger.progress.stop is None


def test_a_station_that_never_stops_warns_of_a_slip_from_its_second_card(tmp_path):
    bench = Bench(tmp_path, stop_after=0)
    bench.load()
    bench.card(2)
    assert bench.ledger.rules.slip_warning(bench.ledger.progress) is None
    bench.card(3)
    assert "seems to be record 4" in bench.ledger.rules.slip_warning(bench.ledger.progress)


def test_the_advice_follows_cards_that_pass_a_stopped_station(bench):
    bench.load()
    bench.reasons(*range(2, 14), None)
    assert bench.ledger.progress.stop.resume_at == 15
    bench.ledger.move(15)
    assert bench.ledger.progress.stop
    bench.ledger.clear()
    assert bench.card(15).passed


def test_an_outage_stops_only_a_job_with_records_left(bench):
    bench.ledger.outage()
    assert bench.ledger.progress.stop is None
    bench.load()
    bench.ledger.outage()
    assert bench.ledger.progress.stop.cause == "outage"


def test_a_reprint_list_continues_a_closed_job(bench):
    bench.load(count=5)
    bench.reasons(1, 2, None)
    bench.ledger.void(Void(seq=2))
    account = bench.close()
    assert (account.ordered, account.passed, account.rejected, account.never_seen) == (5, 1, 2, 2)
    assert Path(account.reprint_file).read_text().split() == [number(record) for record in (2, 3, 4, 5)]
    with pytest.raises(InputError, match="1006 is in the reprint list"):
        bench.load(first=2, count=5, reprint=True)
    assert bench.load(first=1, count=5, reprint=True).id == account.job.id
    assert bench.reasons(1, 2, 3, 4, 5) == ["duplicate", "ok", "ok", "ok", "ok"]
    account = bench.close()
    assert (account.passed, account.reprint_file) == (5, None)


def test_a_job_is_known_by_its_content(bench):
    job = bench.load()
    bench.card(1)
    assert bench.load().position == 2
    with pytest.raises(InputError, match="close it first"):
        bench.load(first=2)
    bench.close()
    assert (bench.load().id, bench.card(1, own=1).reason) == (job.id, "duplicate")


def test_a_job_without_a_list_accounts_for_what_its_triggers_named(bench):
    bench.ledger.load_job(LoadJob(name="chips"), None)
    bench.card(1, own=1), bench.card(9, own=2), bench.card(3)
    with pytest.raises(InputError, match="no list"):
        bench.ledger.move(1)
    account = bench.close()
    assert (account.ordered, account.passed, account.rejected, account.never_seen) == (2, 1, 1, 0)


def test_a_changed_copy_of_the_list_is_refused(bench):
    bench.load()
    copy = next((bench.data / "jobs").iterdir())
    copy.write_text(copy.read_text().replace("1002", "1999"))
    with pytest.raises(InputError, match="changed or damaged"):
        bench.restart()


def test_a_list_with_numbers_that_have_passed_is_refused_unless_it_reuses_them(bench):
    bench.card(9, own=9)
    bench.load(count=3, name="first")
    bench.reasons(1, 2, 3), bench.close()
    with pytest.raises(InputError, match=r"2 in job 1 \(first\), 1 with no job open"):
        bench.load(first=2)
    assert bench.load(first=2, reuse=True).id == 2
    assert [bench.card(2).reason, bench.card(2, own=2).reason] == ["ok", "duplicate"]
    assert "may reuse numbers that have passed: 2 in job 1" in bench.ledger.journal.events()[0].detail


@pytest.mark.parametrize(("records", "position"), [((1, 2, 7, 3), 3), ((9, 3, 4), 2), ((4, 5), 1)])
def test_an_amended_list_continues_its_job(bench, records, position):
    bench.load(count=4)
    bench.reasons(1, 2), bench.close()
    with pytest.raises(InputError, match="does not amend"):
        bench.load(first=50, amend=True)
    job = bench.load(records=records, amend=True)
    assert (job.id, job.position, job.passed) == (1, position, 2)


def test_a_reprint_finds_its_job_and_the_line_then_returns_to_where_it_stood(bench):
    bench.load(count=2)
    bench.reasons(None, None)
    reprints = Path(bench.close().reprint_file)
    bench.load(first=11)
    bench.reasons(None, 12)
    assert bench.load(records=[2], reprint=True).id == 1
    assert bench.reasons(2, 13) == ["ok", "ok"]
    assert bench.ledger.unsettled == {1} and not reprints.exists()
    bench.load(records=[11], reprint=True)
    assert bench.load(first=11).position == 4


def test_a_repeated_void_never_takes_back_the_remake(bench):
    bench.card(1, own=1)
    assert [bench.ledger.void(Void(number=number(1))).seq for _ in range(2)] == [1, 1]
    remake = bench.card(1, own=1)
    for request in Void(number=number(1)), Void(seq=1):
        with pytest.raises(InputError, match=f"give the seq {remake.seq}"):
            bench.ledger.void(request)
    assert bench.ledger.void(Void(seq=remake.seq)) == remake
