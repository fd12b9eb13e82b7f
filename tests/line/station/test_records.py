"""Whole records on a real line, and lists that name their images."""

import pytest
from typer.testing import CliRunner

from inspector.cli import control
from inspector.errors import InputError
from inspector.protocol.registers import Signal
from inspector.protocol.requests import Trigger
from tests.line.plc.plc_rig import linked_plc
from tests.line.rig import SLOW_START_S, Line, good_cards
from tests.qa.commands import read_verdicts, replay_folder, run
from tests.support import free_port
from tests.two_fields import KI, altered, two_field_model, write_records


def test_a_record_comes_from_the_list_a_key_a_trigger_or_a_reprinted_order(tmp_path):
    cards = good_cards(6)
    numbers = [card.expected for card in cards]
    shown = [cards[index] for index in (0, 1, 3, 4, 5, 5, 1, 2)]
    line = Line(tmp_path, shown, model=two_field_model(tmp_path), camera={"trigger": "software"})
    write_records(tmp_path / "job.csv", cards[:4], wrong=[1])
    with line:
        assert line.trigger().passed
        wrong = line.trigger()
        assert (wrong.reason, wrong.field, wrong.field_index) == ("mismatch", "pin", 2)
        assert (wrong.positions, wrong.fields["pin"].positions) == ((), ())
        assert line.trigger(expected=numbers[3]).passed
        unlisted = line.trigger(expected=numbers[4])
        assert (unlisted.reason, unlisted.field) == ("no_expected", "pin")

        record = {"ICCID": numbers[5], "Ki": KI, "PIN": altered(numbers[5])}
        assert line.trigger(7, record).reason == "mismatch"
        with line.journal() as journal:
            assert not journal._column(f"SELECT 1 FROM triggers WHERE json LIKE '%{record['PIN']}%'")
        assert line.trigger(7, record | {"PIN": numbers[5]}).passed  # another record is no retry
        with line.client() as client, pytest.raises(InputError, match='no "iccid"'):
            client.ask(Trigger(expected={"pin": "0417", "ki": KI}))

        write_records(tmp_path / "job.csv", cards[:4])
        assert line.ask("load_job", file="job.csv")["job"]["position"] == 3
        reprint = line.ask("close_job")["reconciliation"]["reprint_file"]
        line.ask("load_job", file=reprint, reprint=True)
        assert line.trigger().passed
    with line:
        assert line.trigger().passed

    assert not any(
        KI.encode() in path.read_bytes() for path in (tmp_path / "var").rglob("*") if path.is_file()
    )
    assert "not judged" in run("replay", tmp_path / "var").output  # the pin's cover hides the one print


def test_the_jobs_columns_come_from_the_config_or_the_command_line(tmp_path):
    cards = good_cards(2)
    job = {"file": "job.txt", "columns": {"widths": [32, 32, 32], "fields": {"iccid": 2, "pin": 3}}}
    line = Line(tmp_path, cards, model=two_field_model(tmp_path), camera={"trigger": "software"})
    line.configure(job=job)
    (tmp_path / "job.txt").write_text("".join(f"{KI}{card.expected * 2}\n" for card in cards))
    with line:
        assert line.trigger().passed
        reprint = line.ask("close_job")["reconciliation"]["reprint_file"]

        def load(file, *options):
            words = ["job", "load", str(file), "--control", line.control, "--widths", "32,32,32", *options]
            return CliRunner().invoke(control.app, words, catch_exceptions=False).output

        columns = "--columns", "iccid=2,pin=3"
        assert "The pin comes from column 3." in load(tmp_path / "job.txt", *columns, "--check-only")
        assert "1 numbers" in load(reprint, *columns, "--reprint")
        assert line.trigger().passed


def test_an_open_job_gains_the_fields_of_the_configs_new_model(tmp_path):
    cards = good_cards(2)
    line = Line(tmp_path, cards, camera={"trigger": "software"})
    write_records(tmp_path / "job.csv", cards, wrong=[1])
    with line:
        assert line.trigger().fields is None
        with pytest.raises(InputError, match="has no pin of 32 characters"):
            line.ask("model", file=str(two_field_model(tmp_path)))
    line.configure(model="two.model", modbus={"port": free_port()})
    with line, linked_plc(line) as plc:
        assert plc.wait_until(Signal.TRIGGER_READY, 60)
        assert line.trigger().cause == "mismatch in pin"
        shown = plc.wait_until(Signal.RESULT_VALID, 60)
        assert (shown.result_reason, shown.result_field, shown.result_position) == (2, 2, 0)

    write_records(tmp_path / "job.csv", cards)
    assert line.launch().process.wait(SLOW_START_S) == 2
    assert "has changed under the open job" in line.log


def test_the_line_pairs_images_with_rows_by_name_as_a_replay_does(tmp_path):
    cards = good_cards(5)
    line = Line(tmp_path, cards, job={"file": "frames/named.csv"})
    names = "card_2.bmp", "card_1.bmp", "C:\\scans\\CARD_4.BMP", "card_3"
    rows = (f"{name},{cards[index].expected}\n" for name, index in zip(names, (0, 1, 3, 2), strict=True))
    (tmp_path / "frames/named.csv").write_text("file,number\n" + "".join(rows))
    with line:
        verdicts = line.verdicts(5)
    reasons = ["mismatch", "mismatch", "ok", "ok", "no_expected"]
    assert [(one.reason, one.record) for one in verdicts] == list(
        zip(reasons, [2, 1, 4, 3, None], strict=True)
    )
    assert verdicts[-1].message == "The job's list does not name this image."
    replay_folder(tmp_path / "frames", "--out", tmp_path / "out.jsonl", expected="named.csv")
    assert [one["reason"] for one in read_verdicts(tmp_path / "out.jsonl")] == reasons
