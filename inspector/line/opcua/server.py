"""The handshake's variables on an OPC UA port, and who may reach them."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from asyncua import Server, ua
from asyncua.common.connection import TransportLimits
from asyncua.server.binary_server_asyncio import BinaryServer, OPCUAProtocol
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import struct_from_binary
from cryptography import x509

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.opcua.settings import OpcUaSettings
from inspector.line.opcua.variables import Variables
from inspector.line.plc.connections import MAX_CONNECTIONS, complain_once, keep_alive
from inspector.line.plc.gateway import Gateway
from inspector.line.plc.writer import Session
from inspector.line.process import run_async
from inspector.protocol.certificates import read_certificate, read_identity, thumbprint
from inspector.protocol.nodes import NAMESPACE
from inspector.protocol.text import printable

NAME = "ic-card-inspector"
CHUNK_BYTES, MAX_CHUNKS = 65_535, 16
ENCRYPTED = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]
# A client asks these in the clear, to learn the station's certificate.
_DISCOVERY = (
    ua.ObjectIds.GetEndpointsRequest_Encoding_DefaultBinary,
    ua.ObjectIds.FindServersRequest_Encoding_DefaultBinary,
)
_READ = ua.ObjectIds.ReadRequest_Encoding_DefaultBinary
_WRITE = ua.ObjectIds.WriteRequest_Encoding_DefaultBinary


def main(config: LineConfig) -> None:
    # asyncua logs a client's every fault, with the values that it wrote.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    run_async(_serve(config))


async def _serve(config: LineConfig) -> None:
    settings = config.opcua
    assert settings is not None
    server, gateway = await _described(settings), Gateway(config, settings)
    variables = Variables(server, gateway, settings.read_only)
    await variables.declare()
    try:
        await _Listener(server, settings, variables).start()
    except OSError as error:
        raise InputError(f"OPC UA cannot listen on {settings.host}, port {settings.port}: {error}") from error
    await asyncio.gather(gateway.run(), variables.follow())


async def _described(settings: OpcUaSettings) -> Server:
    """All of asyncua's server but its port, where `_Listener` stands in."""
    server, uri = Server(), f"{NAMESPACE}:station"
    if settings.certificates:
        identity = read_identity(settings.certificates, "station")
        server.iserver.certificate, server.iserver.private_key, uri = identity
    server.name = server.manufacturer_name = NAME
    server.product_uri, server.application_type = NAMESPACE, ua.ApplicationType.Server
    server.iserver.max_connections = MAX_CONNECTIONS
    await server.init()
    await server.set_application_uri(uri)
    await server.set_build_info(NAMESPACE, NAME, NAME, version(NAME), "", datetime.now(UTC))
    server.set_endpoint(settings.url(settings.host))
    server.set_security_policy(ENCRYPTED if settings.certificates else [ua.SecurityPolicyType.NoSecurity])
    server.set_identity_tokens([ua.AnonymousIdentityToken])  # the channel's certificate says who it is
    await server._setup_server_nodes()
    await server.iserver.start()
    return server


class _Listener(BinaryServer):  # type: ignore[misc]
    def __init__(self, server: Server, settings: OpcUaSettings, variables: Variables) -> None:
        limits = TransportLimits(CHUNK_BYTES, CHUNK_BYTES, MAX_CHUNKS, MAX_CHUNKS * CHUNK_BYTES)
        super().__init__(server.iserver, settings.host.strip("[]"), settings.port, limits)
        self.set_policies(server._policies)
        self._settings, self._variables = settings, variables

    def _make_protocol(self) -> OPCUAProtocol:
        connection = _Connection(self.iserver, self._policies, self.clients, self.closing_tasks, self.limits)
        connection.requests = lambda transport: _Requests(self, transport, self._settings, self._variables)
        return connection


class _Connection(OPCUAProtocol):  # type: ignore[misc]
    requests: Callable[[asyncio.BaseTransport], "_Requests"]
    processor: UaProcessor | None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if self.processor is None:
            complain_once(f"OPC UA refuses a client: {MAX_CONNECTIONS} connections are open")
        else:
            self.processor = self.requests(transport)
            keep_alive(transport)

    def connection_lost(self, ex: BaseException | None) -> None:
        super().connection_lost(ex)
        if isinstance(self.processor, _Requests) and self.processor.client:
            self.processor.client.open = False

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.transport and len(self._buffer) > CHUNK_BYTES:  # asyncua would wait for up to 4 GB
            self.transport.abort()

    def pause_writing(self) -> None:
        """The client asks and never reads, so its replies would fill the memory."""
        if self.transport:
            self.transport.abort()


class _Requests(UaProcessor):  # type: ignore[misc]
    """One connection's. Trust is the connection's too, as asyncua lets any connection take up a session."""

    def __init__(
        self,
        listener: BinaryServer,
        transport: asyncio.BaseTransport,
        settings: OpcUaSettings,
        variables: Variables,
    ) -> None:
        super().__init__(listener.iserver, transport, listener.limits)
        self.set_policies(listener._policies)
        self._certificates, self._variables = settings.certificates, variables
        self.client: Session | None = None

    async def _process_message(self, typeid: ua.NodeId, requesthdr: Any, seqhdr: Any, body: Any) -> Any:
        service = None if typeid.NamespaceIndex else typeid.Identifier
        if service not in _DISCOVERY:
            # As one that has written, a new connection begins unlinked: its trigger may have waited for it.
            self.client = self.client or Session(self._identify(), has_written=True)
            self.client.heard = time.monotonic()
        if service == _READ:
            await self._variables.refresh()
        elif service == _WRITE and self.client and self.session and self.session.is_activated():
            self.session_last_activity = time.monotonic()
            self.session.touch()
            items = struct_from_binary(ua.WriteParameters, body).NodesToWrite or []
            results = [ua.StatusCode(code) for code in self._variables.write(items, self.client)]
            self.send_response(requesthdr.RequestHandle, seqhdr, ua.WriteResponse(Results=results))
            return True
        return await super()._process_message(typeid, requesthdr, seqhdr, body)

    def _identify(self) -> str:
        """For the journal. It raises OPC UA's error for a client that may not connect."""
        address, policy = str(self.name[0]), self._connection.security_policy
        if self._certificates is None:
            return address
        if not self._connection.is_open() or policy.Mode != ua.MessageSecurityMode.SignAndEncrypt:
            complain_once(f"OPC UA refuses {address}, which does not sign and encrypt")
            raise ua.UaStatusCodeError(ua.StatusCodes.BadSecurityPolicyRejected)
        certificate = x509.load_der_x509_certificate(policy.peer_certificate or b"")
        trusted, mark = self._certificates / "trusted", thumbprint(certificate)
        if not (name := _file_of(certificate, trusted)):
            complain_once(f"OPC UA refuses {address}: its certificate {mark} is not in {trusted}")
            raise ua.UaStatusCodeError(ua.StatusCodes.BadSecurityChecksFailed)
        if certificate.not_valid_after_utc < datetime.now(UTC):
            complain_once(f"OPC UA refuses {address}: its certificate {name} has expired")
            raise ua.UaStatusCodeError(ua.StatusCodes.BadCertificateTimeInvalid)
        return f"{address} with certificate {name} ({mark[:8]})"


def _file_of(certificate: x509.Certificate, folder: Path) -> str:
    """The folder is read for each connection, so trusting another client needs no restart."""
    for file in sorted(folder.glob("*")):
        with suppress(InputError):
            if read_certificate(file) == certificate:
                return printable(file.stem)[:64]
    return ""
