from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.console.accounts import Accounts
from inspector.console.sessions import LAPSE_S, Sessions
from inspector.errors import InputError


@pytest.fixture
def account(tmp_path):
    config = tmp_path / "line.toml"
    config.write_text('model = "m"\ncamera = {kind = "folder", path = "."}\n[console]\n')

    def run(command, *arguments, typed=None):
        words = ["account", command, str(config), *arguments]
        return CliRunner().invoke(app, words, input=typed, catch_exceptions=False).stdout

    return run


def test_accounts_are_managed_by_command_and_keep_no_password(account, tmp_path):
    file = tmp_path / "accounts.json"
    assert "no accounts" in account("list")
    account("add", "Zoë Li", "--role", "supervisor", typed="first word\n")
    account("add", "ada", typed="246810\r\n")
    account("password", "Zoë Li", typed="second word\n")
    assert account("list").splitlines() == ["supervisor  Zoë Li", "operator    ada"]
    zoe, ada = Accounts(file).all().values()
    assert ada.has_password("246810") and zoe.has_password("second word")
    assert not zoe.has_password("first word")
    assert "second word" not in file.read_text() and file.stat().st_mode & 0o077 == 0

    with pytest.raises(InputError, match="must be a supervisor's"):
        account("remove", "Zoë Li")
    account("role", "ada", "supervisor")
    account("remove", "Zoë Li")
    with pytest.raises(InputError, match="already"):
        account("add", "ADA", typed="135791\n")
    with pytest.raises(InputError, match="at least 6"):
        account("add", "bo", typed="123\n")


def test_a_damaged_file_is_not_taken_for_no_accounts(tmp_path):
    (tmp_path / "accounts.json").write_text("")
    with pytest.raises(InputError, match="damaged"):
        Accounts(tmp_path / "accounts.json").all()


def test_a_supervisors_session_lapses_and_mistyping_locks_the_account(tmp_path, monkeypatch):
    accounts = Accounts(tmp_path / "accounts.json")
    accounts.add("Sam", "supervisor", "246810")
    sessions = Sessions(accounts, 8080)
    request = SimpleNamespace(cookies={sessions.cookie: sessions.sign_in("Sam", "246810")})
    assert sessions.of(request).account.name == "Sam"
    sessions.of(request).used -= LAPSE_S["supervisor"] + 1
    assert sessions.of(request) is None

    monkeypatch.setattr("inspector.console.guards.MOST_GUESSES", 1)
    for password, cause in ("135790", "wrong"), ("246810", "Wait a minute"):
        with pytest.raises(InputError, match=cause):
            sessions.sign_in("Sam", password)
