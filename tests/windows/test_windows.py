"""What only Windows does."""

import subprocess
import threading
import venv
from contextlib import suppress

import httpx
import pytest
import win32security
import win32service

from inspector.cameras.hot_folder import HotFolderCamera
from inspector.cameras.settings import HotFolderSettings
from inspector.console.accounts import Accounts
from inspector.console.uploads import plain_name
from inspector.errors import InputError
from inspector.line.process import start_worker
from inspector.protocol.client import Client, NoAnswer
from inspector.records.files import write_atomically
from inspector.records.images import save_image
from inspector.system import system
from tests.line.rig import SLOW_START_S, Line, good_cards
from tests.support import free_port, inspector, wait_for


def test_an_open_file_is_replaced_once_it_is_closed_or_else_stays_whole(tmp_path):
    path = tmp_path / "line.model"
    path.write_bytes(b"old")
    with path.open("rb") as reader:
        with pytest.raises(PermissionError, match=r"line\.model"):
            write_atomically(path, b"new")
        assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
        threading.Timer(0.3, reader.close).start()
        write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_hot_folder_waits_for_a_writer_that_has_not_closed_its_image(tmp_path):
    camera = HotFolderCamera(HotFolderSettings(kind="hot_folder", path=tmp_path, settle_ms=0, patience_s=60))
    save_image(tmp_path / "card.png", good_cards(1)[0].frame)
    with (tmp_path / "card.png").open("ab"):
        assert not any(camera.read(0) for _ in range(3))
    frame = wait_for(lambda: camera.read(0))
    with next(tmp_path.glob("inspecting/*")).open("rb"):
        camera.done(frame.cursor)
    camera.done(frame.cursor)
    assert (frame.name, frame.fault, len(list(tmp_path.glob("inspected/*")))) == ("card.png", "", 1)


def test_processes_agree_on_the_boot():
    assert start_worker(system.boot_id).result() == system.boot_id()


@pytest.mark.parametrize("name", ["C:card.png", "card.png:stream", "CON", "nul.png", "card.png."])
def test_an_upload_cannot_name_a_drive_a_stream_or_a_device(name):
    with pytest.raises(InputError, match="not a plain file name"):
        plain_name(name)


def test_the_accounts_are_closed_to_other_users(tmp_path):
    Accounts(path := tmp_path / "accounts.json").add("Ada", "supervisor", "long enough")
    security = win32security.GetFileSecurity(str(path), win32security.DACL_SECURITY_INFORMATION)
    grants = security.GetSecurityDescriptorDacl()
    admitted = {win32security.ConvertSidToStringSid(grants.GetAce(n)[2]) for n in range(grants.GetAceCount())}
    assert admitted <= {system.user_id(), "S-1-5-18", "S-1-5-32-544"}


def test_any_name_can_be_printed_into_a_pipe():
    assert "卡片.toml" in inspector("run", "卡片.toml").stderr


def test_a_service_runs_a_line_with_its_console_and_stops_cleanly(tmp_path):
    line = Line(tmp_path / "línea 1", good_cards(3), console={"port": free_port()})
    venv.create(tmp_path / "venv", system_site_packages=True)  # whose python.exe only starts the real one
    command = subprocess.list2cmdline(
        [tmp_path / "venv/Scripts/python.exe", "-m", "inspector", "service", str(line.path)]
    )
    manager = win32service.OpenSCManager(None, None, win32service.SC_MANAGER_ALL_ACCESS)
    name = f"inspector-{free_port()}"
    kind = win32service.SERVICE_WIN32_OWN_PROCESS, win32service.SERVICE_DEMAND_START, 0
    service = win32service.CreateService(
        manager, name, name, win32service.SERVICE_ALL_ACCESS, *kind, command, None, 0, None, None, None
    )

    def has_finished():
        with suppress(NoAnswer, httpx.TransportError), Client(line.control, timeout_s=1) as client:
            health = httpx.get(f"http://127.0.0.1:{line.config.console.port}/health", trust_env=False)
            return health.is_success and client.status().counters.passed == 3

    try:
        win32service.StartService(service, None)
        wait_for(has_finished, SLOW_START_S)
    finally:
        win32service.DeleteService(service)  # once it has stopped
        win32service.ControlService(service, win32service.SERVICE_CONTROL_STOP)
    wait_for(lambda: win32service.QueryServiceStatus(service)[1] == win32service.SERVICE_STOPPED)
    log = line.path.with_suffix(".log").read_text("utf-8")
    assert "the line has ended" in log and "Traceback" not in log
