"""Products on a real line."""

import json

import pytest
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.errors import InputError
from inspector.protocol.registers import Command, Signal
from inspector.records.backup import back_up
from inspector.records.images import image_names
from inspector.records.model_file import read_model
from inspector.records.products import Library
from tests.line.plc.plc_rig import PATIENCE_S, linked_plc, plc_line, shown
from tests.line.rig import good_cards, other_model, write_numbers
from tests.support import DEMO_MODEL, wait_for


def test_a_day_with_a_new_product_by_command_line_and_plc_and_back_to_the_first(tmp_path):
    cards, other = good_cards(6), other_model(tmp_path)
    hashes = [read_model(file).hash for file in (DEMO_MODEL, other)]
    (tmp_path / "jobs").mkdir()
    write_numbers(tmp_path / "jobs" / "1.csv", [cards[0].expected, cards[5].expected])
    (tmp_path / "jobs" / "2.txt").write_text("".join(f"0042{card.expected}\n" for card in cards[3:5]))
    line = plc_line("opcua", tmp_path, cards, job={"file": "jobs/1.csv"}, gateway={"jobs": "jobs"})
    library = Library(line.config.data)

    def run(*words):
        environment = {"INSPECTOR_CONTROL": line.control}
        return CliRunner().invoke(app, list(map(str, words)), env=environment, catch_exceptions=False).output

    with line, linked_plc(line) as plc:
        assert line.trigger().passed
        assert "2: Bank" in run("product", "add", "Bank")
        run("product", "edit", "bank", "--widths", f"4,{len(cards[0].expected)}")
        assert "widths 4," in run("product", "edit", "2", "--columns", "number=2")
        assert "close it first" in plc.command(Command.CAPTURE, 2, product=2)
        assert plc.command(Command.CLOSE_JOB) == ""
        with pytest.raises(InputError, match="Bank has no model yet"):
            run("job", "load", tmp_path / "jobs" / "2.txt", "--product", "Bank")

        assert plc.command(Command.CAPTURE, 2, product=2) == ""
        assert shown(plc, lambda registers: registers.state == 7).signals & Signal.TRIGGER_READY
        assert [plc.inspect(card.expected, PATIENCE_S).reason for card in cards[1:3]] == ["stopped"] * 2
        assert image_names(library.scans(2)) == ["card-2.png", "card-3.png"]
        run("product", "capture", "1", "--cards", "0")
        run("model", other, "--product", "Bank")
        assert line.status().model == hashes[0]

        assert plc.command(Command.LOAD_JOB, 2, product=2) == "" and plc.read().product_number == 2
        assert (line.trigger().model, line.status().job.product) == (hashes[1], 2)
        line.kill()
        line.start()
        assert "product: Bank, number 2" in run("status") and line.trigger().passed
        run("job", "close")
        with pytest.raises(InputError, match="belongs to Product 1"):
            run("job", "load", tmp_path / "jobs" / "1.csv", "--columns", "number=1")
        run("job", "load", tmp_path / "jobs" / "1.csv", "--product", "1")
        last = line.trigger()
        assert (last.reason, last.record, last.model) == ("ok", 2, hashes[0])

        wait_for(library.picture(2).exists)
        assert "scans: 2" in run("product", "export", line.config.data, "Bank", tmp_path / "bank.product")
        with pytest.raises(InputError, match="already a product named Bank"):
            run("product", "import", tmp_path / "bank.product")
        run("product", "remove", "Bank")
        assert "3: Bank" in run("product", "import", tmp_path / "bank.product")
        listed = json.loads(run("product", "list", "--json"))
        assert [(each["id"], each["model"]) for each in listed["products"]] == [
            (1, hashes[0]),
            (3, hashes[1]),
        ]
        back_up(line.config.data, tmp_path / "backup")
    assert Library(tmp_path / "backup").all() == library.all()
    assert image_names(Library(tmp_path / "backup").scans(3)) == ["card-2.png", "card-3.png"]
