"""What OPC UA has beside the shared handshake: certificates, types, subscriptions and `read_only`."""

import re
import socket
from contextlib import closing, suppress

import pytest
from asyncua import ua
from cryptography.hazmat.primitives.serialization import Encoding
from pydantic import ValidationError

from inspector.cli.plc import link_to
from inspector.errors import InputError
from inspector.line.opcua.settings import OpcUaSettings
from inspector.protocol import nodes
from inspector.protocol.certificates import make_certificates, read_certificate, read_identity, thumbprint
from inspector.protocol.nodes import node_id
from inspector.protocol.registers import Control, FromPlc, Signal, ToPlc
from inspector.simulator.opcua_link import OpcUaLink
from inspector.simulator.plc import Plc
from tests.line.plc.plc_rig import PATIENCE_S, linked_plc, odd_cards_bad, plc_line, shown
from tests.line.rig import Line, good_cards
from tests.support import ROOT, free_port, inspector, wait_for


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opcua")
    assert "pki/station" in inspector("certificates", folder / "pki", "--host", "line1.example").stdout
    with plc_line("opcua", folder, good_cards(3), {"certificates": "pki/station"}) as line:
        yield line


@pytest.fixture
def link(line):
    with closing(link_to(line.config)) as link:
        shown(link, lambda values: values.state)
        yield link


def write(link, **values):
    """The names of the status codes."""
    items = [
        ua.WriteValue(node_id(name), ua.AttributeIds.Value, Value=ua.DataValue(ua.Variant(value)))
        for name, value in values.items()
    ]
    results = link.request(lambda client: client.uaclient.write(ua.WriteParameters(items)))
    return [result.name for result in results]


def read(link, name):
    return link.request(lambda client: client.get_node(node_id(name)).read_value())


def test_a_client_needs_encryption_and_a_trusted_certificate(line, link, tmp_path):
    with pytest.raises(InputError):
        OpcUaLink(link.address).read()

    make_certificates(tmp_path, [])
    station = line.folder / "pki" / "station"
    (tmp_path / "client/trusted/station.der").write_bytes((station / "station.der").read_bytes())
    certificate = read_certificate(tmp_path / "client" / "client.der")
    with closing(OpcUaLink(link.address, tmp_path / "client")) as stranger:
        with pytest.raises(InputError, match="refuses this client"):
            stranger.read()
        assert f"{thumbprint(certificate)} is not in" in line.log
        (station / "trusted" / "notes.txt").write_text("no certificate")
        (station / "trusted" / "press 2.cer").write_bytes(certificate.public_bytes(Encoding.PEM))
        assert stranger.read().state


def test_a_request_with_one_bad_value_writes_nothing(link):
    assert write(link, Trigger=False, Execute=False) == ["Good", "Good"]
    seq = link.read().last_seq
    for name, value, code in [
        ("Expected", 8986, "BadTypeMismatch"),
        ("Expected", "8" * 65, "BadOutOfRange"),
        ("Expected", "  ", "BadOutOfRange"),
        ("Expected", "89\x0086", "BadOutOfRange"),
        ("PartId", 65536, "BadOutOfRange"),
        ("PartId", -1, "BadOutOfRange"),
        ("PartId", 1.0, "BadTypeMismatch"),
        ("PartId", [1], "BadTypeMismatch"),
        ("Execute", None, "BadTypeMismatch"),
        ("Running", True, "BadNotWritable"),
    ]:
        assert write(link, Trigger=True, **{name: value}) == ["BadOperationAbandoned", code]
    assert link.read().last_seq == seq and read(link, "Trigger") is False


def test_a_trigger_counts_only_once_it_was_written_false_on_this_connection(link):
    for values in {"Execute": False}, {"OverrunAck": False}:
        write(link, **values)
        assert not link.read().signals & Signal.LINKED and "Trigger and Execute" in link.read().message
    write(link, Trigger=True)
    assert link.read().signals & Signal.TRIGGER_MISSED


def test_a_subscriber_gets_each_result_whole_and_acknowledges_it_by_its_id(line, link):
    class Heard(list):
        def datachange_notification(self, _node, value, _data):
            self.append(value)

    async def subscribe(client):
        subscription = await client.create_subscription(5, heard)
        await subscription.subscribe_data_change(client.get_node(nodes.RESULT.node))

    heard, numbers = Heard(), [card.expected for card in line.cards]
    link.request(subscribe)
    for tag in 1, 2:
        write(link, Trigger=False, Execute=False)
        write(link, Trigger=True, PartId=tag, Expected=numbers[tag - 1])
        wait_for(lambda: heard and heard[-1].ResultId == 1)
        shown(link, lambda values, tag=tag: values.last_seq == values.trigger_seq == tag)
    assert read(link, "Expected") == ""
    for repeated_or_early in 2, 1, 1:
        write(link, ResultAck=repeated_or_early)
    wait_for(lambda: heard[-1].ResultId == 2)
    assert [(each.ResultId, each.PartId, each.Read) for each in heard if each.ResultId] == [
        (tag, tag, numbers[tag - 1]) for tag in (1, 2)
    ]
    assert link.read().results_waiting == 1
    wait_for(lambda: (read(link, "Passed"), read(link, "JobPassed"), read(link, "Failed")) == (2, 2, 0))


def test_a_client_of_another_protocol_is_cut_off(line, link):
    browser = socket.create_connection(("127.0.0.1", line.config.opcua.port), PATIENCE_S)
    with browser, suppress(ConnectionError):
        browser.sendall(b"POST / HTTP/1.1\r\n\r\n" + bytes(100_000))
        assert browser.recv(1) == b""
    assert link.read().state


def test_beside_modbus_it_only_shows_the_newest_result(tmp_path):
    port = free_port()
    with pytest.raises(InputError, match="only one PLC may write"):
        plc_line("modbus", tmp_path, [], opcua={"port": port})
    line = plc_line("modbus", tmp_path, odd_cards_bad(3), opcua={"port": port, "read_only": True})
    with line, linked_plc(line) as plc, Plc(OpcUaLink(line.config.opcua.url("127.0.0.1"))) as watcher:
        shown(watcher, lambda values: values.state)
        with pytest.raises(InputError, match="BadNotWritable"):
            watcher.write(FromPlc(Control.TRIGGER))
        assert [plc.inspect(timeout_s=PATIENCE_S).passed for _ in range(3)] == [False, True, False]
        assert not shown(watcher, lambda values: values.result_seq == 3).signals & Signal.OVERRUN


def test_beyond_loopback_the_config_needs_certificates(tmp_path):
    with pytest.raises(ValidationError, match="inspector certificates"):
        OpcUaSettings(host="0.0.0.0")
    assert Line(tmp_path).config.opcua is None


def test_certificates_are_never_replaced_and_a_wrong_key_is_named(tmp_path):
    make_certificates(tmp_path, [])
    with pytest.raises(InputError, match="already has keys"):
        make_certificates(tmp_path, [])
    (tmp_path / "client" / "client.key.pem").replace(tmp_path / "station" / "station.key.pem")
    for side, message in ("station", "is not the RSA key"), ("client", "is missing"):
        with pytest.raises(InputError, match=message):
            read_identity(tmp_path / side, side)


def test_the_page_names_every_variable_and_key_and_the_results_members_in_order():
    page = (ROOT / "docs" / "opcua.md").read_text("utf-8")
    variables = [*nodes.to_values(ToPlc()), *nodes.INPUTS.values(), *nodes.CONTROLS.values(), *nodes.COUNTERS]
    named = set(re.findall(r"`(\w+)`", page))
    assert {each.name for each in variables} | set(OpcUaSettings.model_fields) <= named
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| `(result_\w+)`", page, re.MULTILINE)
    assert rows == [(each.name, each.type.name, name) for name, each in nodes.RESULT_MEMBERS.items()]
