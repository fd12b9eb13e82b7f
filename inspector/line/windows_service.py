"""A line as a Windows service."""
# ruff: noqa: E402 (mypy reads no further than the assertion on another system)

import sys

assert sys.platform == "win32"

import logging
import os
from functools import partial
from pathlib import Path

import pywintypes
import servicemanager
import win32service
from win32serviceutil import ServiceFramework

from inspector.errors import InputError
from inspector.line.process import Child, start_logging

log = logging.getLogger(__name__)

_STOP_MS = 35_000  # the supervisor's grace for the station, and then for the others


def serve(config: Path) -> None:
    """Until Windows stops the service. The log is beside the config."""

    class Service(ServiceFramework):  # type: ignore[misc]
        _svc_name_ = "inspector"  # Windows ignores it for a service with a process of its own

        def SvcRun(self) -> None:
            _log_to(config.with_suffix(".log"))
            self._line = Child("supervisor", partial(_run, config))
            self.ReportServiceStatus(win32service.SERVICE_RUNNING)
            try:
                self._line.result()
            except (InputError, ChildProcessError) as error:
                log.error("inspector: %s", error)
                os._exit(2)  # only a service that dies is started again

        def SvcStop(self) -> None:
            self.ReportServiceStatus(win32service.SERVICE_STOP_PENDING, waitHint=_STOP_MS)
            self._line.stop()

        SvcShutdown = SvcStop

    servicemanager.Initialize()
    servicemanager.PrepareToHostSingle(Service)
    try:
        servicemanager.StartServiceCtrlDispatcher()
    except pywintypes.error as error:
        raise InputError("only Windows itself starts a service; in a prompt, use `inspector run`") from error


def _log_to(path: Path) -> None:
    """Children write there too."""
    sys.stdout = sys.stderr = file = path.open("a", buffering=1, encoding="utf-8")
    for descriptor in 1, 2:
        os.dup2(file.fileno(), descriptor)
    start_logging()


def _run(config: Path) -> None:
    """The imports are here because Windows gives a service only 30 seconds to answer."""
    from inspector.line.config import read_config
    from inspector.line.supervisor import run_line

    run_line(read_config(config))
