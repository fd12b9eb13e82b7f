"""The `[camera]` table of a station's config: one class for each kind."""

from contextlib import suppress
from ipaddress import IPv4Address
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from inspector.protocol.settings import ConfigPath, Section

Trigger = Literal["each", "software", "hardware", "free"]
"""What makes a card: each image, a request to the station, a pulse on the camera, or passing through view."""


class _Settings(Section):
    live: ClassVar[bool] = False
    """Cards go by whether or not the station is looking. A source that is not live waits for it."""

    trigger: Trigger


class FolderSettings(_Settings):
    kind: Literal["folder"] = "folder"
    path: ConfigPath
    trigger: Literal["each", "software", "free"] = "each"
    rate: float = Field(6, ge=0)  # images a second; 0 is as fast as they are inspected
    loop: bool = False
    preload: bool = False  # decode every image once and keep it in memory


class HotFolderSettings(_Settings):
    kind: Literal["hot_folder"] = "hot_folder"
    path: ConfigPath
    trigger: Literal["each"] = "each"
    bits: Literal[10, 12, 14, 16] | None = None  # of 16-bit files; otherwise judged from each image
    settle_ms: float = Field(200, ge=0)  # a file must stay unchanged this long before it is read
    patience_s: float = Field(10, gt=0)  # a file that stays undecodable and unchanged this long is corrupt


class VideoSettings(_Settings):
    kind: Literal["video"] = "video"
    path: ConfigPath
    trigger: Literal["each", "free"] = "free"
    rate: float = Field(0, ge=0)


class _LiveSettings(_Settings):
    live: ClassVar[bool] = True

    timeout_ms: float = Field(100, gt=0, le=10_000)  # from a software trigger to its frame
    exposure_us: float | None = Field(None, gt=0)
    gain: int | float | None = None
    frame_rate: float | None = Field(None, gt=0)


class OpenCVSettings(_LiveSettings):
    kind: Literal["opencv"] = "opencv"
    source: NonNegativeInt | str = 0  # a device's number or path, or a stream's URL
    trigger: Literal["software", "free"] = "software"
    size: tuple[PositiveInt, PositiveInt] | None = None  # width, height
    pixel_format: str | None = Field(None, pattern=r"^[ -~]{4}$")  # a FOURCC, such as MJPG or YUYV
    latency_ms: float = Field(0, ge=0, le=5_000)  # how old a frame already is when it arrives

    @property
    def is_stream(self) -> bool:
        return "://" in str(self.source)

    @model_validator(mode="after")
    def _stream_states_its_latency(self) -> Self:
        if self.is_stream and self.trigger == "software" and "latency_ms" not in self.model_fields_set:
            raise ValueError(
                "a triggered stream needs latency_ms, or a card could get an earlier one's frame"
            )
        return self

    @model_validator(mode="after")
    def _stream_has_no_controls(self) -> Self:
        for key in ("pixel_format", "frame_rate", "exposure_us", "gain"):
            if self.is_stream and getattr(self, key) is not None:
                raise ValueError(f"a stream's {key} cannot be set from here; set it in the camera")
        return self


class GenICamSettings(_LiveSettings):
    """What is left out stays as the camera has it."""

    trigger: Literal["software", "hardware", "free"] = "software"
    trigger_line: str = "Line1"
    region: tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt] | None = None  # x, y, w, h
    pixel_format: str | None = None
    features: dict[str, bool | int | float | str] = Field({})  # other features, set last and in order


class AravisSettings(GenICamSettings):
    kind: Literal["aravis"] = "aravis"
    address: str = Field(min_length=1)  # a GigE camera's IP address, or a USB3 camera's id

    @property
    def is_usb(self) -> bool:
        with suppress(ValueError):
            IPv4Address(self.address)
            return False
        return True


class BaslerSettings(GenICamSettings):
    kind: Literal["basler"] = "basler"
    transport: Literal["usb", "gige", "emulator"] = "usb"
    serial: str | None = None  # needed when there are several


CameraSettings = Annotated[
    FolderSettings | HotFolderSettings | VideoSettings | OpenCVSettings | AravisSettings | BaslerSettings,
    Field(discriminator="kind"),
]
