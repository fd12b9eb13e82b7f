"""What the table of every PLC protocol has in a line's config."""

from typing import ClassVar

from inspector.protocol.settings import ConfigPath, Port, Section


class PlcSettings(Section):
    PROTOCOL: ClassVar[str]  # its name, for people
    MAIN: ClassVar[str]  # `module:function` of its gateway process, which is given the line's config

    host: str = "127.0.0.1"
    port: Port
    jobs: ConfigPath | None = None
    models: ConfigPath | None = None
