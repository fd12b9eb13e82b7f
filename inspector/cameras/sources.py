"""From settings to an open camera. A vendor's library is loaded only when it is asked for."""

from importlib import import_module

from inspector.cameras.camera import Camera
from inspector.cameras.folder import FolderCamera, images_to_play
from inspector.cameras.genicam import GenICamCamera
from inspector.cameras.hot_folder import HotFolderCamera
from inspector.cameras.opencv import OpenCVCamera
from inspector.cameras.settings import CameraSettings
from inspector.cameras.video import VideoCamera, open_video
from inspector.records.images import image_names


def open_camera(settings: CameraSettings, cursor: str | None = None) -> Camera:
    """Raises CameraError if the camera is not there, and InputError if the settings do not fit it."""
    match settings.kind:
        case "folder":
            return FolderCamera(settings, cursor)
        case "hot_folder":
            return HotFolderCamera(settings, cursor)
        case "video":
            return VideoCamera(settings, cursor)
        case "opencv":
            return OpenCVCamera(settings)
        case "aravis":
            from inspector.cameras.aravis import AravisDevice

            return GenICamCamera(AravisDevice(settings), settings)
        case "basler":
            from inspector.cameras.basler import BaslerDevice

            return GenICamCamera(BaslerDevice(settings.transport, settings.serial), settings)


def check_source(settings: CameraSettings) -> None:
    """Raise InputError for what no amount of waiting would cure. No camera is contacted."""
    match settings.kind:
        case "folder":
            images_to_play(settings.path)
        case "hot_folder":
            image_names(settings.path)
        case "video":
            open_video(settings.path).release()
        case "aravis" | "basler":
            import_module(f"inspector.cameras.{settings.kind}")
