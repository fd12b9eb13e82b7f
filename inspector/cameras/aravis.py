"""GigE Vision and USB3 Vision cameras of any maker, through Aravis."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import isclose
from typing import Any

from inspector.cameras.camera import CameraError
from inspector.cameras.features import EXPOSURE, GAIN, Device, Value, setting
from inspector.cameras.frame_ids import Buffer
from inspector.cameras.genicam import BUFFERS
from inspector.cameras.pixel_formats import PixelFormat
from inspector.cameras.settings import AravisSettings
from inspector.errors import InputError

try:
    import gi

    gi.require_version("Aravis", "0.8")
    from gi.repository import Aravis, Gio, GLib
except (ImportError, ValueError) as error:
    raise InputError(
        "an aravis camera needs Aravis 0.8 and PyGObject. On Debian or Ubuntu:\n"
        "  apt install gir1.2-aravis-0.8 libgirepository1.0-dev libcairo2-dev gcc pkg-config python3-dev\n"
        "  pip install 'ic-card-inspector[aravis]'"
    ) from error

GIGE_CONTROL_PORT = 3956
RELEASE_S = 1.5
RATE_TOLERANCE = 0.05  # a camera's clock divides into only some rates
SOCKET_FRAMES = 4  # room in the kernel for whole frames, which arrive as one burst of packets


@contextmanager
def _driver() -> Iterator[None]:
    try:
        yield
    except GLib.Error as error:
        raise CameraError(error.message) from None


class AravisDevice(Device):
    """Triggers, exposure, gain and rate go through Aravis's own calls, which know each maker's ways."""

    def __init__(self, settings: AravisSettings) -> None:
        address = settings.address
        self._stream: Any = None
        try:
            self._camera: Any = _connect_usb(address) if settings.is_usb else _connect_gige(address)
        except (GLib.Error, OSError) as error:
            raise CameraError(f"no camera answers at {address}: {getattr(error, 'message', error)}") from None
        self._device = self._camera.get_device()
        self._device.set_range_check_policy(Aravis.RangeCheckPolicy.ENABLE)
        if self._camera.is_gv_device() and not self._device.is_controller():
            raise CameraError(f"another program controls the camera at {address}")

    @_driver()
    def has(self, feature: str) -> bool:
        node = self._device.get_feature(feature)
        return node is not None and node.is_implemented() and node.is_available()

    @_driver()
    def get(self, feature: str) -> str:
        return str(self._device.get_feature(feature).get_value_as_string())

    @_driver()
    def set(self, feature: str, value: Value) -> None:
        self._device.get_feature(feature).set_value_from_string(
            str(value).lower() if isinstance(value, bool) else str(value)
        )

    @_driver()
    def set_trigger(self, source: str | None) -> None:
        if not self.has("TriggerSelector"):  # Aravis would leave the camera as it is
            self.set_selected_trigger(source)
        elif source is None:
            self._camera.clear_triggers()
        else:
            edges = self._trigger_edges()  # Aravis makes it rising, though the sensor may be wired to fall
            with setting("TriggerSource", source), _driver():
                self._camera.set_trigger(source)
            if (edge := edges.get(self.get("TriggerSelector"), "RisingEdge")) != "RisingEdge":
                self.put(edge, "TriggerActivation")

    def set_exposure(self, exposure_us: float) -> None:
        self._set_number(self._camera.set_exposure_time, exposure_us, EXPOSURE)

    def set_gain(self, gain: float) -> None:
        self._set_number(self._camera.set_gain, gain, GAIN)

    def set_frame_rate(self, rate: float) -> None:
        with setting("frame_rate", rate), _driver():
            self._camera.set_frame_rate(rate)  # which takes the nearest in silence
            if not isclose(given := self._camera.get_frame_rate(), rate, rel_tol=RATE_TOLERANCE):
                raise CameraError(f"it gives {given:g}")

    @_driver()
    def start(self) -> None:
        self._stop()
        self._format = PixelFormat(self.get("PixelFormat"))
        payload = self._camera.get_payload()
        self._stream = self._camera.create_stream(None, None)
        if self._camera.is_gv_device():
            self._stream.props.socket_buffer = Aravis.GvStreamSocketBuffer.FIXED
            self._stream.props.socket_buffer_size = SOCKET_FRAMES * payload
        for _ in range(BUFFERS):
            self._stream.push_buffer(Aravis.Buffer.new_allocate(payload))
        self._camera.start_acquisition()

    @_driver()
    def fire(self) -> None:
        self._camera.software_trigger()

    def pop(self, timeout_s: float) -> Buffer | None:
        if (buffer := self._stream.timeout_pop_buffer(int(timeout_s * 1e6))) is None:
            return None
        if buffer.get_status() == Aravis.BufferStatus.SUCCESS:
            size = buffer.get_image_width(), buffer.get_image_height(), buffer.get_image_padding()[0]
            image = self._format.frame(buffer.get_data(), *size)
            popped = Buffer(buffer.get_frame_id(), buffer.get_timestamp(), image)
        else:
            popped = Buffer(buffer.get_frame_id() or None, 0, None)
        buffer.set_frame_id(0)  # or a frame whose first packet is lost would show this one's id
        self._stream.push_buffer(buffer)
        return popped

    @_driver()
    def ping(self) -> None:
        self._device.read_register(0)
        if self._camera.is_gv_device() and not self._device.is_controller():
            raise CameraError("control of the camera was lost")

    def close(self) -> None:
        """Aside, since each farewell to a camera that has gone waits seconds for an answer."""
        releasing = threading.Thread(target=self._release, daemon=True)
        releasing.start()
        releasing.join(RELEASE_S)

    def _trigger_edges(self) -> dict[str, str]:
        edges = {}
        for trigger in self._camera.dup_available_triggers():
            self.set("TriggerSelector", trigger)
            if self.has("TriggerActivation"):
                edges[trigger] = self.get("TriggerActivation")
        return edges

    def _set_number(self, call: Callable[[float], None], value: float, names: tuple[str, ...]) -> None:
        """Aravis would write to a dead node, pass over an integer one, and ignore a value below zero."""
        name = next(filter(self._device.get_feature, names), None)
        sound = name is None or (
            self.has(name) and isinstance(self._device.get_feature(name), Aravis.GcFloat)
        )
        if sound and value >= 0:
            with setting(name or names[0], value), _driver():
                call(value)
        else:
            self.put(value, *names)

    def _release(self) -> None:
        with suppress(GLib.Error):
            self._stop()
        self._stream = self._device = self._camera = None  # the last reference releases the camera

    def _stop(self) -> None:
        if self._stream is not None:
            self._camera.stop_acquisition()
            self._stream = None


def _connect_usb(address: str) -> Any:
    Aravis.disable_interface("GigEVision")
    return Aravis.Camera.new(address)


def _connect_gige(address: str) -> Any:
    """Never by discovery, which broadcasts on every network that the machine is on."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((address, GIGE_CONTROL_PORT))  # sends nothing; the kernel just picks the interface
        interface = probe.getsockname()[0]
    device = Aravis.GvDevice.new(*map(Gio.InetAddress.new_from_string, (interface, address)))
    return Aravis.Camera.new_with_device(device)
