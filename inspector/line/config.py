"""A line's config file."""

import hashlib
import json
import os
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, SecretStr, ValidationError, model_validator

from inspector.cameras.settings import CameraSettings
from inspector.errors import InputError
from inspector.line.modbus.settings import ModbusSettings
from inspector.line.opcua.settings import OpcUaSettings
from inspector.line.plc.settings import PlcSettings
from inspector.protocol.client import CONTROL, PUBLISH
from inspector.protocol.complaints import complaints
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.requests import Counter, LoadJob, Name
from inspector.protocol.settings import BACKSLASH_HINT, ConfigPath, Port, Section, is_loopback
from inspector.protocol.text import printable
from inspector.records.recording_settings import RecordingSettings
from inspector.system.folders import temporary_folder

MAX_CONFIG_BYTES = 1_000_000
DEADLINE_MS = 150.0
_TYPING_HINTS = {
    "\\": BACKSLASH_HINT,
    "\u201c\u201d\u2018\u2019": "text goes in straight quotes, not curly ones",
    "\u00a0\u200b\u3000": "the file has invisible characters or special spaces, as from a web page",
}


def tcp_address(endpoint: str) -> tuple[str, int] | None:
    """The host and port of a tcp:// endpoint; None for an ipc:// one."""
    if endpoint.startswith("ipc://") and len(endpoint) > len("ipc://"):
        return None
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    if not (endpoint.startswith("tcp://") and host and port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f'must be an endpoint such as "{PUBLISH}"')
    return host, int(port)


def _bindable(endpoint: str) -> str:
    if tcp_address(endpoint) is None and sys.platform == "win32":
        raise ValueError(f'Windows has no ipc://; give an endpoint such as "{PUBLISH}"')
    return endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")  # ZeroMQ binds no host name


Endpoint = Annotated[str, AfterValidator(_bindable)]


class ZmqSettings(Section):
    publish: Endpoint = PUBLISH
    control: Endpoint = CONTROL
    keys: ConfigPath | None = None  # the `station` folder that `inspector keys` makes

    @model_validator(mode="after")
    def _keys_beyond_loopback(self) -> Self:
        for endpoint in self.publish, self.control:
            if (address := tcp_address(endpoint)) and not is_loopback(address[0]) and not self.keys:
                raise ValueError(
                    f"{endpoint} is beyond loopback, which needs CURVE keys: "
                    'run `inspector keys keys` and set keys = "keys/station"'
                )
        if self.publish == self.control:
            raise ValueError("publish and control need different endpoints")
        return self


class JobSettings(Section):
    file: ConfigPath | None = None
    columns: JobColumns | None = None
    counter: Counter | None = None
    name: Name | None = None
    amend: bool = False  # a list that the journal does not know replaces the order of the open or last job
    reuse: bool = False  # its numbers may pass, though other jobs have passed them

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.file) == bool(self.counter):
            raise ValueError("give a file or a counter; if numbers come with the triggers, leave [job] out")
        return self

    @property
    def request(self) -> LoadJob:
        file = str(self.file) if self.file else None
        members = {name: value for name, value in self if name != "file"}
        return LoadJob(file=file, **members, by="config")


class StationSettings(Section):
    deadline_ms: float | None = Field(None, gt=1, le=60_000)
    stop_after_rejects: int = Field(10, ge=0, strict=True)  # in a row; 0 never stops


class ConsoleSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 8080
    password: Annotated[SecretStr, Field(min_length=8)] | None = None
    accounts: ConfigPath = Field(Path("accounts.json"), validate_default=True)
    names: tuple[str, ...] = ()  # host names that browsers may use, besides localhost and addresses
    certificate: ConfigPath | None = None
    private_key: ConfigPath | None = None

    @model_validator(mode="after")
    def _password_beyond_loopback(self) -> Self:
        if not self.password and (self.names or not is_loopback(self.host)):
            raise ValueError("a console that is reached from beyond loopback needs a password")
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("give both certificate and private_key, or neither")
        return self


class LineConfig(Section):
    model: ConfigPath | None = None  # of the first product
    data: ConfigPath = Field(Path("var"), validate_default=True)
    camera: CameraSettings
    job: JobSettings | None = None
    station: StationSettings = StationSettings()
    zmq: ZmqSettings = ZmqSettings()
    recording: RecordingSettings = RecordingSettings()
    modbus: ModbusSettings | None = None
    opcua: OpcUaSettings | None = None
    console: ConsoleSettings | None = None

    _path: Path = PrivateAttr(Path("line.toml"))

    @model_validator(mode="after")
    def _one_writer(self) -> Self:
        if self.modbus and self.opcua and not self.opcua.read_only:
            raise ValueError("only one PLC may write: beside [modbus], set read_only = true in [opcua]")
        return self

    @property
    def path(self) -> Path:
        return self._path

    @property
    def gateways(self) -> dict[str, PlcSettings]:
        """The PLC protocols that are on, by the names of their tables."""
        return {name: table for name, table in self if isinstance(table, PlcSettings)}

    @property
    def cards_are_files(self) -> bool:
        """Each card is one image with a name, by which a list may say which record it is."""
        return self.camera.kind in ("folder", "hot_folder") and self.camera.trigger != "free"

    @property
    def deadline_ms(self) -> float | None:
        """Only triggered cards have a deadline, and a folder's have none unless the config sets one."""
        if self.camera.trigger not in ("software", "hardware"):
            return None
        return self.station.deadline_ms or (DEADLINE_MS if self.camera.live else None)

    @property
    def private(self) -> Path:
        """The folder of the line's own sockets. It is outside `data` because their paths must be short."""
        digest = hashlib.sha256(os.fsencode(self.data.resolve())).hexdigest()[:12]
        return temporary_folder(f"inspector-{digest}")

    def local(self, socket: str) -> str:
        """The endpoint of `publish`, `control` or `frames` for the line's own processes; it needs no keys."""
        return f"ipc://{self.private / socket}"


def read_config(path: Path) -> LineConfig:
    if printable(str(path.absolute())) != str(path.absolute()):
        raise InputError(f"the path {str(path.absolute())!a} is not plain UTF-8; rename it")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is too large to be a config")
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8, or UTF-16 as Notepad may save it
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    return parse_config("\n".join(text.rstrip("\x1a").splitlines()), path)


def parse_config(text: str, path: Path) -> LineConfig:
    try:
        table = tomllib.loads(text)
        config = LineConfig.model_validate(table, context={"folder": path.absolute().parent})
    except tomllib.TOMLDecodeError as error:
        hints = [hint for signs, hint in _TYPING_HINTS.items() if any(sign in text for sign in signs)]
        raise InputError("; ".join([f"{path} is not valid TOML: {error}", *hints])) from error
    except ValidationError as error:
        raise InputError(f"{path}: {complaints(error, unions=('camera',))}") from None
    config._path = path.absolute()
    return config
