import shutil
import subprocess
import tempfile

import pytest

from inspector.errors import InputError
from inspector.line import ports
from tests.line.rig import Line
from tests.support import WINDOWS


@pytest.fixture
def config(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(ports, "_LOCK_WAIT_S", 0)
    return Line(tmp_path).config


@pytest.mark.parametrize("deleted", ["data", "private"])
def test_deleting_a_lines_files_admits_no_second_line(config, deleted):
    with ports.claim(config):
        shutil.rmtree(getattr(config, deleted), ignore_errors=WINDOWS)
        with pytest.raises(InputError, match="already running"), ports.claim(config):
            pass


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="systemd is not installed")
def test_systemds_ageing_spares_the_private_folder(config, tmp_path):
    (tmp_path / "ageing.conf").write_text(f"e {tmp_path / 'tmp'} - - - 0\n")
    with ports.claim(config):
        ours, other = config.private / "control", tmp_path / "tmp" / "other"
        ours.touch()
        other.touch()
        subprocess.run(["systemd-tmpfiles", "--clean", tmp_path / "ageing.conf"], check=True)
        assert ours.exists() and not other.exists()
