"""What a line needs for itself alone: its data folder, its private folder and its ports."""

import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inspector.errors import InputError
from inspector.line.config import LineConfig, tcp_address
from inspector.system import system

_LOCK_WAIT_S = 2.0  # the processes of a line that was just killed take a moment to go


@contextmanager
def claim(config: LineConfig) -> Iterator[None]:
    """Lock the data folder, and make and lock the private one. Forked children hold the locks too.

    The second lock also keeps systemd-tmpfiles from ageing the live sockets out of /tmp.
    """
    config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(config.data, config):
        make_private_folder(config)
        try:
            with _locked(config.private, config):
                try:
                    yield
                finally:
                    shutil.rmtree(config.private, ignore_errors=True)
        finally:
            system.remove_lock(config.private)


def make_private_folder(config: LineConfig) -> None:
    config.private.mkdir(mode=0o700, exist_ok=True)
    if not system.is_private(config.private):
        raise InputError(f"{config.private} is not this user's private folder; remove it")


def check_ports(config: LineConfig) -> None:
    """Refuse a port that is taken, before any card has been judged."""
    addresses = {f"zmq.{name}": tcp_address(getattr(config.zmq, name)) for name in ("publish", "control")}
    for name, server in *config.gateways.items(), ("console", config.console):
        addresses[name] = (server.host, server.port) if server else None
    taken = []
    try:
        for name, (host, port) in ((name, address) for name, address in addresses.items() if address):
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            try:
                taken.append(socket.create_server((host.strip("[]*"), port), family=family))
            except OSError as error:
                cause = str(error.strerror).partition(" (while")[0]
                raise InputError(f"{name}: cannot listen on port {port} of {host}: {cause}") from error
    finally:
        for server_socket in taken:
            server_socket.close()


@contextmanager
def _locked(folder: Path, config: LineConfig) -> Iterator[None]:
    descriptor = system.open_lock(folder)
    try:
        give_up_at = time.monotonic() + _LOCK_WAIT_S
        while not system.lock(descriptor):
            if time.monotonic() > give_up_at:
                raise InputError(f"another line is already running on {config.data}")
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)
