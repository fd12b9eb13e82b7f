"""The `[opcua]` table of a line's config."""

from typing import Self

from pydantic import model_validator

from inspector.line.plc.settings import PlcSettings
from inspector.protocol.settings import ConfigPath, Port, is_loopback


class OpcUaSettings(PlcSettings):
    PROTOCOL = "OPC UA"
    MAIN = "inspector.line.opcua.server:main"

    port: Port = 4840
    certificates: ConfigPath | None = None  # the `station` folder that `inspector certificates` makes
    read_only: bool = False

    @model_validator(mode="after")
    def _certificates_beyond_loopback(self) -> Self:
        if not self.certificates and not is_loopback(self.host):
            raise ValueError(
                f"{self.host} is beyond loopback, which needs certificates: "
                'run `inspector certificates pki` and set certificates = "pki/station"'
            )
        return self

    def url(self, host: str) -> str:
        host = host.strip("[]")
        return f"opc.tcp://{f'[{host}]' if ':' in host else host}:{self.port}"
