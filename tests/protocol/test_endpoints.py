"""What stands in for ipc:// on Windows."""

from contextlib import ExitStack

import pytest
import zmq

from inspector.protocol import endpoints
from inspector.protocol.endpoints import bind_to, connect_to
from tests.support import free_port

NAME = "ipc://private/frames"


@pytest.fixture
def opened(monkeypatch):
    monkeypatch.setattr(endpoints, "_HAS_IPC", False)
    with zmq.Context() as context, ExitStack() as stack:
        context.linger = 0
        yield lambda kind: stack.enter_context(context.socket(kind))


def test_only_the_same_user_gets_through(opened, monkeypatch, tmp_path):
    server, own, plain, other = opened(zmq.PULL), *(opened(zmq.PUSH) for _ in range(3))
    bind_to(server, NAME)
    address = server.last_endpoint.decode()
    assert address.startswith("tcp://127.")
    connect_to(own, NAME)
    plain.connect(address)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(endpoints, "_address", lambda _: address)
    connect_to(other, NAME)
    plain.send(b"plain"), other.send(b"other"), own.send(b"own")
    assert server.poll(30_000) and server.recv() == b"own"
    assert not server.poll(300)


def test_a_sockets_other_endpoint_needs_no_key(opened):
    server, client, public = opened(zmq.PULL), opened(zmq.PUSH), f"tcp://127.0.0.1:{free_port()}"
    bind_to(server, f"{NAME}-and-more")
    bind_to(server, public)
    connect_to(client, public)
    client.send(b"plain")
    assert server.poll(30_000)
