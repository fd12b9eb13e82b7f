import pytest

from tests.line.plc.plc_rig import linked_plc, odd_cards_bad, plc_line
from tests.line.rig import Line
from tests.support import free_port, inspector


@pytest.mark.parametrize(("protocol", "row"), [("modbus", "112 last_seq 6"), ("opcua", "LastResultId 6")])
def test_a_dry_run_sends_numbers_then_finishes_the_job_and_shows_the_values(protocol, row, tmp_path):
    with plc_line(protocol, tmp_path, odd_cards_bad(6)) as line, linked_plc(line) as plc:
        plc.close()
        quick = line.path, "--rate", 0, "--timeout-ms", 60_000
        own = inspector("plc", *quick, "--cards", 2, "--expected", tmp_path / "job.csv")
        assert own.stdout.endswith("2 cards, 1 mismatch, 1 ok\n"), own.stderr
        line.ask("move", record=3)
        rest = inspector("plc", *quick)
        assert [row.split()[3] for row in rest.stdout.splitlines()[1:-1]] == ["EJECT", "pass"] * 2
        registers = inspector("plc", line.path, "--show").stdout
        assert row.split() in [each.split() for each in registers.splitlines()]


def test_a_line_without_a_gateway_is_one_message(tmp_path):
    for tables, message in [
        ({}, "no [modbus] or [opcua] table"),
        ({"modbus": {"port": free_port()}}, "no Modbus gateway answers"),
        ({"opcua": {"port": free_port()}}, "no OPC UA gateway answers"),
    ]:
        done = inspector("plc", Line(tmp_path, **tables).path)
        assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1
