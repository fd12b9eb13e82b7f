"""The gateway process alone, with no real station behind it."""

import shutil
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from pymodbus.client import ModbusTcpClient

from inspector.errors import InputError
from inspector.line.modbus.server import MAX_CONNECTIONS, main
from inspector.line.modbus.settings import ModbusSettings
from inspector.line.plc.writer import IDLE_S
from inspector.line.process import Child
from inspector.protocol.endpoints import bind_to
from inspector.protocol.registers import Control, FromPlc, Orders, Signal, ToPlc
from inspector.protocol.status import Status
from tests.line.rig import Line
from tests.support import free_port, wait_for

READ_SIGNALS = bytes.fromhex("0001 0000 0006 01 03 0064 0001")


def launch(folder, **modbus):
    return Child("gateway", partial(main, Line(folder, modbus=modbus).config))


@contextmanager
def gateway(folder, **modbus):
    port = free_port()
    child = launch(folder, port=port, **modbus)
    try:
        wait_for(lambda: child.exit_status is not None or listens(port))
        yield port
    finally:
        child.stop()
        child.result()


def connect(port, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", port), 30, (source, 0))


def listens(port):
    with suppress(ConnectionError), connect(port):
        return True


def answers(link, request=READ_SIGNALS):
    with suppress(ConnectionError):
        link.sendall(request)
        return bool(link.recv(300))


def admits(port, source="127.0.0.1"):
    with suppress(ConnectionError), connect(port, source) as link:
        return answers(link)


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with gateway(tmp_path_factory.mktemp("gateway")) as port:
        yield port


@pytest.fixture
def client(port):
    with ModbusTcpClient("127.0.0.1", port=port, timeout=30) as client:
        yield client


def test_both_register_tables_and_every_unit_show_the_same(client):
    words = client.read_holding_registers(ToPlc.START, count=ToPlc.size(), device_id=1).registers
    assert client.read_input_registers(ToPlc.START, count=ToPlc.size(), device_id=255).registers == words
    assert words[30:32] == [0x4142, 0x4344]


def test_every_way_to_write_reaches_the_handshake(client):
    for write in (
        lambda value: client.write_register(0, value),
        lambda value: client.write_registers(0, [value, 7]),
        lambda value: client.mask_write_register(address=0, and_mask=0, or_mask=value),
        lambda value: client.readwrite_registers(
            read_address=100, read_count=1, write_address=0, values=[value]
        ),
    ):
        for control, signals in (0, Signal.LINKED), (Control.TRIGGER, Signal.LINKED | Signal.TRIGGER_MISSED):
            assert not write(control).isError()
            assert client.read_holding_registers(ToPlc.START).registers == [signals]


def test_a_result_cannot_be_written_and_strays_get_an_exception(client):
    assert client.write_register(102, 1).exception_code == 2
    assert client.write_registers(60, [1] * 50).exception_code == 2
    assert client.read_holding_registers(200, count=100).exception_code == 2
    assert client.write_coil(0, True).exception_code == 1
    assert client.read_holding_registers(102).registers == [0]


@pytest.mark.parametrize(
    "body", ["14 07 06 0001 0000 0002", "15 09 06 0001 0000 0001 1234", "18 0064", "08 0004 0000", "11", "07"]
)
def test_functions_that_are_not_offered_are_illegal(port, body):
    request = bytes.fromhex(body)
    with connect(port) as link:
        link.sendall(b"\0\1\0\0" + (len(request) + 1).to_bytes(2) + b"\1" + request)
        assert link.recv(300)[7:] == bytes([request[0] | 0x80, 1])


@pytest.mark.parametrize(("address", "count"), [(60, 50), (80, 1), (200, 100)])
def test_function_23_writes_nothing_if_its_read_is_refused(client, address, count):
    client.write_registers(0, [0, 0])
    reply = client.readwrite_registers(read_address=address, read_count=count, write_address=0, values=[1, 9])
    assert reply.exception_code == 2 and client.read_holding_registers(0, count=2).registers == [0, 0]


def test_a_second_client_may_read_and_cannot_write_while_the_first_holds_its_trigger(client, port):
    with ModbusTcpClient("127.0.0.1", port=port, timeout=30) as second:
        client.write_registers(0, [Control.TRIGGER, 7])
        assert second.write_register(0, 0).exception_code == second.write_register(1, 8).exception_code == 6
        assert second.read_holding_registers(0, count=2).registers == [Control.TRIGGER, 7]
        time.sleep(IDLE_S)
        assert not second.write_register(0, 0).isError()
        assert second.read_holding_registers(1).registers == [0]
    wait_for(lambda: not client.write_register(0, Control.TRIGGER).isError())
    assert "already set" in ToPlc.decode(read_all(client), Orders()).message


def test_only_the_writer_can_read_back_a_number(client, port):
    written = FromPlc(tag=7, expected="4111111111111111", void_number="5555555555554444")
    assert not client.write_registers(0, written.encode(Orders())).isError()
    with ModbusTcpClient("127.0.0.1", port=port, timeout=30) as second:
        for reader, shown in (client, written), (second, FromPlc(tag=7)), (client, written):
            for read in reader.read_holding_registers, reader.read_input_registers:
                assert FromPlc.decode(read(0, count=FromPlc.size()).registers, Orders()) == shown


def read_all(client):
    return client.read_holding_registers(ToPlc.START, count=ToPlc.size()).registers


@given(body=st.binary(min_size=1, max_size=40), framed=st.booleans())
def test_malformed_requests_leave_the_server_answering(port, body, framed):
    header = b"\0\1\0\0" + (len(body) + 1).to_bytes(2) + b"\1" if framed else b""
    with connect(port) as link:
        link.sendall(header + body)
    assert wait_for(lambda: admits(port))


def test_another_protocol_is_hung_up_on(port):
    with connect(port) as link:
        assert not answers(link, b"POST / HTTP/1.1\r\n\r\n")


def test_a_client_that_asks_without_waiting_for_replies_is_hung_up_on(port):
    with connect(port) as link, pytest.raises(ConnectionError):
        for _ in range(100_000):
            link.sendall(bytes.fromhex("0001 0000 0006 01 03 0000 0045") * 100)
    assert wait_for(lambda: admits(port))


def test_connections_are_limited_and_freed(port):
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS):
            wait_for(lambda: answers(stack.enter_context(connect(port))))
        assert not admits(port)
    assert wait_for(lambda: admits(port))


def test_only_allowed_clients_are_answered(tmp_path):
    with gateway(tmp_path, allow=["127.0.0.2"]) as port:
        assert admits(port, "127.0.0.2") and not admits(port, "127.0.0.1")


def test_a_heartbeat_alone_does_not_make_the_gateway_ready_for_triggers(tmp_path):
    config = Line(tmp_path).config
    beat = [b"status", Status(ready=True, state="running", trigger="software").model_dump_json().encode()]
    config.private.mkdir(exist_ok=True)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, config.private)
        publish, control = (
            stack.enter_context(zmq.Context.instance().socket(kind)) for kind in (zmq.XPUB, zmq.ROUTER)
        )
        client = stack.enter_context(
            ModbusTcpClient("127.0.0.1", port=stack.enter_context(gateway(tmp_path)), timeout=30)
        )

        def ready():
            publish.send_multipart(beat)
            return client.read_holding_registers(ToPlc.START).registers[0] & Signal.TRIGGER_READY

        client.write_register(0, 0)
        bind_to(publish, config.local("publish"))
        assert publish.poll(60_000)  # the gateway has subscribed
        assert not any(ready() for _ in range(20))
        bind_to(control, config.local("control"))
        assert wait_for(ready)


def test_a_port_in_use_is_one_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        launch(tmp_path, port=taken.getsockname()[1]).result()


@pytest.mark.parametrize(
    "table",
    [{"host": "0.0.0.0"}, {"host": ""}, {"host": "0.0.0.0", "allow": ["0.0.0.0/0"]}, {"allow": ["plc"]}],
)
def test_beyond_loopback_the_clients_must_be_named(table):
    with pytest.raises(ValidationError, match="allow"):
        ModbusSettings(**table)


def test_by_default_only_this_machine_is_served():
    assert ModbusSettings().host == "127.0.0.1" and not ModbusSettings().allows("192.0.2.1")
    listed = ModbusSettings(host="0.0.0.0", allow=["192.0.2.0/28"])
    assert listed.allows("192.0.2.15") and not listed.allows("192.0.2.16") and not listed.allows("::1")
