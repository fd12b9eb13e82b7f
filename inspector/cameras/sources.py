"""From settings to an open camera. A vendor's library is loaded only when it is asked for."""

from inspector.cameras.camera import Camera
from inspector.cameras.folder import FolderCamera, images_to_play
from inspector.cameras.settings import CameraSettings


def open_camera(settings: CameraSettings, cursor: str | None = None) -> Camera:
    assert settings.kind == "folder"
    return FolderCamera(settings, cursor)


def check_source(settings: CameraSettings) -> None:
    if settings.kind == "folder":
        images_to_play(settings.path)
