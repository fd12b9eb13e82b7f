"""Basler cameras, through pypylon."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from inspector.cameras.camera import CameraError
from inspector.cameras.features import Device, Value
from inspector.cameras.frame_ids import Buffer
from inspector.cameras.genicam import BUFFERS
from inspector.cameras.pixel_formats import PixelFormat
from inspector.errors import InputError

try:
    from pypylon import genicam, pylon
except ImportError as error:
    raise InputError("a basler camera needs pypylon: pip install 'ic-card-inspector[basler]'") from error

TRANSPORTS = {"usb": "BaslerUsb", "gige": "BaslerGigE", "emulator": "BaslerCamEmu"}
READY_MS, START_MS = 20, 1000  # the waits for a camera to take a trigger: as a rule, and at first
UNKNOWN_ID = 2**64 - 1


@contextmanager
def _driver() -> Iterator[None]:
    try:
        yield
    except genicam.GenericException as error:
        raise CameraError(str(error).partition(" : ")[0]) from None  # the rest is a place in pylon's source


class BaslerDevice(Device):
    @_driver()
    def __init__(self, transport: str, serial: str | None) -> None:
        if transport == "emulator":
            os.environ.setdefault("PYLON_CAMEMU", "1")
        # Only this transport layer is created, so no other bus or network is searched.
        layer = pylon.TlFactory.GetInstance().CreateTl(TRANSPORTS[transport])
        found = {info.GetSerialNumber(): info for info in layer.EnumerateDevices()}
        wanted = [info for number, info in found.items() if serial in (None, number)]
        if len(wanted) != 1:
            advice = f"; set `serial` to one of {', '.join(found)}" if found else ""
            raise CameraError(f"{len(wanted) or 'no'} matching Basler cameras on {transport}{advice}")
        self._camera = pylon.InstantCamera(layer.CreateDevice(wanted[0]))
        self._camera.Open()
        self._camera.MaxNumBuffer.Value = BUFFERS

    @_driver()
    def has(self, feature: str) -> bool:
        try:
            node = self._camera.GetNodeMap().GetNode(feature)
        except genicam.LogicalErrorException:
            return False
        return bool(node.GetAccessMode() not in (genicam.NI, genicam.NA))

    @_driver()
    def get(self, feature: str) -> str:
        return str(self._camera.GetNodeMap().GetNode(feature).ToString())

    @_driver()
    def set(self, feature: str, value: Value) -> None:
        self._camera.GetNodeMap().GetNode(feature).FromString(
            str(int(value) if isinstance(value, bool) else value)
        )

    @_driver()
    def set_trigger(self, source: str | None) -> None:
        if self.has("TriggerSelector"):
            for trigger in self._camera.TriggerSelector.Symbolics:
                self.put(trigger, "TriggerSelector")
                self.set_selected_trigger(None)
            self.put("FrameStart", "TriggerSelector")
        self.set_selected_trigger(source)

    @_driver()
    def start(self) -> None:
        self._camera.StopGrabbing()
        self._format = PixelFormat(self.get("PixelFormat"))
        self._camera.StartGrabbing(pylon.GrabStrategy_OneByOne)
        if self.has("TriggerMode") and (self.get("TriggerMode"), self.get("TriggerSource")) == (
            "On",
            "Software",
        ):
            self._await_trigger(START_MS)

    @_driver()
    def fire(self) -> None:
        self._await_trigger(READY_MS)
        self._camera.ExecuteSoftwareTrigger()

    @_driver()
    def pop(self, timeout_s: float) -> Buffer | None:
        if not self._camera.IsGrabbing():
            raise CameraError("the camera has stopped grabbing")
        with self._camera.RetrieveResult(round(timeout_s * 1000), pylon.TimeoutHandling_Return) as result:
            if not result.IsValid():
                return None
            id = None if result.GetBlockID() == UNKNOWN_ID else result.GetBlockID()
            if not result.GrabSucceeded():
                return Buffer(id or None, 0, None)
            size = result.GetWidth(), result.GetHeight(), result.GetPaddingX()
            return Buffer(id, result.GetTimeStamp(), self._format.frame(result.GetBuffer(), *size))

    @_driver()
    def ping(self) -> None:
        if self._camera.IsCameraDeviceRemoved():
            raise CameraError("the camera was unplugged")

    def close(self) -> None:
        with suppress(genicam.GenericException):
            self._camera.DestroyDevice()

    def _await_trigger(self, timeout_ms: int) -> None:
        """A trigger that comes too soon is silently ignored."""
        if self._camera.CanWaitForFrameTriggerReady():
            self._camera.WaitForFrameTriggerReady(timeout_ms, pylon.TimeoutHandling_Return)
