"""The simulated PLC's OPC UA connection."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from asyncua.sync import ThreadLoop

from inspector.errors import InputError
from inspector.protocol import nodes
from inspector.protocol.certificates import read_certificate, read_identity
from inspector.protocol.registers import Control, FromPlc, ToPlc
from inspector.simulator.plc_link import REPLY_TIMEOUT_S, LinkLost, another_writer

T = TypeVar("T")

_SHOWN = list(nodes.to_values(ToPlc()))
_READ = ua.ReadParameters(
    TimestampsToReturn=ua.TimestampsToReturn.Neither,
    NodesToRead=[ua.ReadValueId(each.node, ua.AttributeIds.Value) for each in _SHOWN],
)
_REFUSALS = (
    ua.StatusCodes.BadSecurityChecksFailed,
    ua.StatusCodes.BadSecurityPolicyRejected,
    ua.StatusCodes.BadCertificateTimeInvalid,
)


class OpcUaLink:
    def __init__(self, url: str, certificates: Path | None = None) -> None:
        """`certificates` is the `client` folder that `inspector certificates` makes."""
        self.address, self._certificates = url, certificates
        self._client: Client | None = None
        self._loop: ThreadLoop | None = None
        self._result_id = 0  # of the last result that was read
        logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # it would log each error that it raises

    def write(self, written: FromPlc) -> None:
        values = {variable: getattr(written, name) for name, variable in nodes.INPUTS.items()}
        values |= {variable: bool(written.control & bit) for bit, variable in nodes.CONTROLS.items()}
        values[nodes.RESULT_ACK] = self._result_id if written.control & Control.RESULT_ACK else 0
        items = [
            ua.WriteValue(variable.node, ua.AttributeIds.Value, Value=ua.DataValue(variable.holding(value)))
            for variable, value in values.items()
        ]
        results = self.request(lambda client: client.uaclient.write(ua.WriteParameters(items)))
        if results[0].value == ua.StatusCodes.BadResourceUnavailable:
            raise another_writer(self.address)
        for variable, result in zip(values, results, strict=True):
            if result.is_bad() and result.value != ua.StatusCodes.BadOperationAbandoned:
                raise InputError(f"the gateway at {self.address} refuses {variable.name}: {result.name}")

    def read(self) -> ToPlc:
        values = self.request(lambda client: client.uaclient.read(_READ))
        read = [value.Value.Value if value.Value else None for value in values]
        if None in read:
            raise InputError(f"the server at {self.address} does not have the inspector's variables")
        shown = nodes.from_values(dict(zip(_SHOWN, read, strict=True)))
        self._result_id = shown.result_seq or self._result_id
        return shown

    def request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        async def connected() -> T:
            return await send(self._client or await self._connect())

        if self._loop is None:
            self._loop = ThreadLoop()
            self._loop.daemon = True
            self._loop.start()
        try:
            return cast(T, self._loop.post(connected()))
        except (ua.UaError, OSError) as error:
            self.close()
            if isinstance(error, ua.UaStatusCodeError) and error.code in _REFUSALS:
                raise InputError(f"the gateway at {self.address} refuses this client; see its log") from error
            raise LinkLost(f"no OPC UA gateway answers at {self.address}") from error

    def close(self) -> None:
        if self._loop:
            if self._client:
                with suppress(ua.UaError, OSError):
                    self._loop.post(self._client.disconnect())
            self._loop.stop()
        self._client = self._loop = None

    async def _connect(self) -> Client:
        client = Client(self.address, REPLY_TIMEOUT_S, watchdog_intervall=REPLY_TIMEOUT_S)
        if self._certificates:
            certificate, key, client.application_uri = read_identity(self._certificates, "client")
            station = read_certificate(self._certificates / "trusted" / "station.der")
            policy = SecurityPolicyBasic256Sha256(
                station, certificate, key, ua.MessageSecurityMode.SignAndEncrypt
            )
            client.security_policy = client.uaclient.security_policy = policy
        await client.connect()
        self._client = client
        return client
