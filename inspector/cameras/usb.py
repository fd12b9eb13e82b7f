"""Why a USB camera may not work on this Linux computer."""

import os
from collections.abc import Iterator
from pathlib import Path

from inspector.cameras.settings import AravisSettings, BaslerSettings, CameraSettings, OpenCVSettings

USB3_VISION = "ef", "05"  # the class and subclass of its interfaces
SUPER_SPEED_MBIT = 5000
USBFS_MB = 1000  # as camera makers advise; Linux starts with 16, which holds a dozen frames of a megapixel


def usb_advice(settings: CameraSettings, root: Path = Path("/")) -> list[str]:
    """For a camera that has failed. It only reads what the kernel tells, and contacts no device."""
    match settings:
        case OpenCVSettings(is_stream=False, source=source) if (root / "sys/class").is_dir():
            node = f"dev/video{source}" if isinstance(source, int) else source.lstrip("/")
            return list(_about_node(root / node, "add this user to the group video"))
        case AravisSettings(is_usb=True) | BaslerSettings(transport="usb") if (root / "sys/bus/usb").is_dir():
            return list(_about_usb3_vision(root))
    return []


def _about_usb3_vision(root: Path) -> Iterator[str]:
    devices = root / "sys/bus/usb/devices"
    cameras = {
        devices / interface.name.partition(":")[0]
        for interface in devices.glob("*:*")
        if (_read(interface / "bInterfaceClass"), _read(interface / "bInterfaceSubClass")) == USB3_VISION
    }
    if not cameras:
        yield "no USB3 Vision camera is plugged in"
    for camera in sorted(cameras):
        node = root / "dev/bus/usb" / _read(camera / "busnum").zfill(3) / _read(camera / "devnum").zfill(3)
        yield from _about_node(node, "install the udev rule of docs/cameras.md, and plug it in again")
        if float(_read(camera / "speed")) < SUPER_SPEED_MBIT:
            yield f"the camera at USB port {camera.name} runs at USB 2 speed: change the port or the cable"
    if 0 < (limit_mb := int(_read(root / "sys/module/usbcore/parameters/usbfs_memory_mb"))) < USBFS_MB:
        yield f"usbfs_memory_mb is {limit_mb}, which may not hold the frames: raise it to {USBFS_MB}"


def _about_node(node: Path, cure: str) -> Iterator[str]:
    if not node.exists():
        yield f"there is no {node}: check the cable; in a container, add docker/compose.usb.yaml"
    elif not os.access(node, os.R_OK | os.W_OK):
        yield f"this user may not open {node}: {cure}"


def _read(path: Path) -> str:
    return path.read_text().strip()
