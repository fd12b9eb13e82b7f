"""An industrial camera's driver, and putting settings into it by GenICam's standard feature names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from inspector.cameras.camera import CameraError
from inspector.cameras.frame_ids import Buffer
from inspector.cameras.settings import GenICamSettings
from inspector.errors import InputError

Value = bool | float | str

# The standard's name, then older ones.
EXPOSURE = "ExposureTime", "ExposureTimeAbs"
GAIN = "Gain", "GainRaw", "GainAbs"
RATE = "AcquisitionFrameRate", "AcquisitionFrameRateAbs"
RATE_LIMIT = "AcquisitionFrameRateEnable", "AcquisitionFrameRateEnabled"


@contextmanager
def setting(name: str, value: Value) -> Iterator[None]:
    try:
        yield
    except CameraError as error:
        raise InputError(f"the camera refuses {name} = {value}: {error}") from error


class Device(ABC):
    """A vendor's driver. A setting that the camera refuses raises InputError; other failures, CameraError."""

    @abstractmethod
    def has(self, feature: str) -> bool:
        """Whether it is implemented, and available just now."""

    @abstractmethod
    def get(self, feature: str) -> str: ...

    @abstractmethod
    def set(self, feature: str, value: Value) -> None: ...

    @abstractmethod
    def set_trigger(self, source: str | None) -> None:
        """One frame for each signal from this source, or free-running. Every other trigger is turned off."""

    @abstractmethod
    def start(self) -> None:
        """Begin acquisition afresh, with no buffer from before."""

    @abstractmethod
    def fire(self) -> None: ...

    @abstractmethod
    def pop(self, timeout_s: float) -> Buffer | None:
        """The next buffer, as a copy that the driver never touches."""

    @abstractmethod
    def ping(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Never fails."""

    def put(self, value: Value, *names: str, optional: bool = False) -> None:
        """Set the first of these features that the camera has."""
        if name := next(filter(self.has, names), None):
            with setting(name, value):  # an integer feature takes 250, but not 250.0
                self.set(name, int(value) if isinstance(value, float) and value.is_integer() else value)
        elif not optional:
            raise InputError(f"the camera has no feature {names[0]}")

    def set_exposure(self, exposure_us: float) -> None:
        self.put(exposure_us, *EXPOSURE)

    def set_gain(self, gain: float) -> None:
        self.put(gain, *GAIN)

    def set_frame_rate(self, rate: float) -> None:
        self.put(rate, *RATE)

    def set_selected_trigger(self, source: str | None) -> None:
        self.put("On" if source else "Off", "TriggerMode", optional=not source)
        if source:
            self.put(source, "TriggerSource")


def configure(device: Device, settings: GenICamSettings) -> None:
    """Everything, before acquisition starts."""
    if settings.pixel_format:
        device.put(settings.pixel_format, "PixelFormat")
    if settings.region:
        x, y, width, height = settings.region
        # The old offsets could leave no room for the new size.
        names = ("OffsetX", "OffsetY", "Width", "Height", "OffsetX", "OffsetY")
        for name, value in zip(names, (0, 0, width, height, x, y), strict=True):
            device.put(value, name)
    adjust(device, settings.exposure_us, settings.gain)
    if settings.frame_rate:  # before the trigger, which Aravis turns off for it
        device.put(True, *RATE_LIMIT, optional=True)
        device.set_frame_rate(settings.frame_rate)
    device.put("Continuous", "AcquisitionMode", optional=True)
    source = {"software": "Software", "hardware": settings.trigger_line}.get(settings.trigger)
    device.set_trigger(source)
    if source:
        device.put(1, "AcquisitionBurstFrameCount", optional=True)
        # A limit that another program left on would make the camera ignore triggers.
        device.put(settings.frame_rate is not None, *RATE_LIMIT, optional=True)
    for name, wanted in settings.features.items():
        device.put(wanted, name)


def adjust(device: Device, exposure_us: float | None, gain: float | None) -> None:
    """What may also change between two cards."""
    if exposure_us is not None:
        device.put("Off", "ExposureAuto", optional=True)
        device.set_exposure(exposure_us)
    if gain is not None:
        device.put("Off", "GainAuto", optional=True)
        device.set_gain(gain)
