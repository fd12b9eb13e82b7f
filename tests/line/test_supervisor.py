from contextlib import suppress

import httpx
import pytest

from inspector.line.supervisor import HUNG_S
from inspector.protocol.registers import Signal
from inspector.simulator.modbus_link import ModbusLink
from inspector.simulator.plc import Plc
from inspector.simulator.plc_link import LinkLost
from tests.line.kills import VICTIMS, Ordeal
from tests.line.rig import SLOW_START_S, Line, good_cards, write_numbers
from tests.support import WINE, free_port, wait_for


@pytest.mark.parametrize("triggered", [True, False], ids=["triggered", "self-paced"])
def test_kills_suspensions_and_a_lost_journal_under_load_break_no_promise(tmp_path, triggered):
    victims = [*VICTIMS, "station"] if triggered else ["station", "grabber", "supervisor"]
    rounds = [("kill", victim) for victim in victims if not (WINE and victim == "gateway")]
    rounds += [("suspend", victim) for victim in VICTIMS] if triggered else []
    rounds += [("rewind", "running journal"), ("delete", "stopped journal")]
    ordeal = Ordeal(tmp_path, rounds, triggered).run()
    assert {name: count for name, count in ordeal.faults().items() if count} == {}
    assert ordeal.published and any(verdict.passed for verdict in ordeal.verdicts.values())


def test_a_hung_station_is_replaced_and_its_unanswered_triggers_are_faults(tmp_path):
    with Line(tmp_path, good_cards(3), camera={"trigger": "software"}) as line:
        wait_for(lambda: " ready\n" in line.log)  # the supervisor has heard it
        processes = line.processes()
        processes["grabber"].suspend()
        assert [line.ask("trigger", tag=tag, wait=False)["seq"] for tag in "ab"] == [1, 2]
        processes["station"].suspend()
        processes["grabber"].resume()
        line.wait(lambda status: status.ready, 10 * HUNG_S)
        line.trigger("c")
        assert [(v.tag, v.reason, v.record) for v in line.verdicts()] == [
            *[("a", "fault", 1), ("b", "fault", 2)],
            ("c", "ok", 3),
        ]


def test_a_hung_gateway_console_or_grabber_is_replaced(tmp_path):
    ports = {"modbus": {"port": free_port()}, "console": {"port": free_port()}}
    with Line(tmp_path, good_cards(1), camera={"trigger": "software"}, **ports) as line:
        wait_for(lambda: serves(line), SLOW_START_S)
        processes = line.processes()
        hung = [processes[name] for name in ("console", "grabber")]
        if not WINE:
            hung.append(processes["gateway"])
        for process in hung:
            process.suspend()
        processes["station"].kill()  # its successor has never heard the grabber
        wait_for(lambda: not any(process.is_running() for process in hung), 6 * HUNG_S)
        wait_for(lambda: serves(line), SLOW_START_S)
        line.wait(lambda status: status.ready)
        assert line.trigger().passed


def serves(line):
    with (
        suppress(LinkLost, httpx.TransportError),
        Plc(ModbusLink("127.0.0.1", line.config.modbus.port)) as plc,
    ):
        health = httpx.get(f"http://127.0.0.1:{line.config.console.port}/health", trust_env=False)
        return health.is_success and plc.read().signals & Signal.RUNNING


def test_a_live_cameras_outage_stops_a_list_until_its_position_is_confirmed(tmp_path):
    pytest.importorskip("pypylon")
    write_numbers(tmp_path / "job.csv", [card.expected for card in good_cards(5)])
    camera = {"kind": "basler", "transport": "emulator"}
    with Line(tmp_path, camera=camera, job={"file": "job.csv"}) as line:
        for record, victim in enumerate(["grabber", "station"], 1):
            assert line.trigger().record == record
            line.processes()[victim].kill()
            assert line.wait(lambda status: status.stop and not status.camera).stop.cause == "outage"
            stopped = line.trigger()
            assert (stopped.reason, stopped.record) == ("stopped", None)
            line.ask("clear")
        assert line.trigger().record == 3
