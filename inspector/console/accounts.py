"""The console's named accounts: one small file, read anew for each question so that a change acts at once."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import BaseModel, TypeAdapter

from inspector.errors import InputError
from inspector.records.files import open_atomically
from inspector.system import system

Role = Literal["operator", "supervisor"]

SHORTEST_PASSWORD = 6
LONGEST_NAME = 40

_HASHER = PasswordHasher(time_cost=3, memory_cost=65_536, parallelism=1)  # one core, beside a running line


class Account(BaseModel, frozen=True):
    name: str
    role: Role
    password_hash: str

    def has_password(self, password: str) -> bool:
        with suppress(VerificationError, InvalidHashError):
            return _HASHER.verify(self.password_hash, password.encode(errors="replace"))
        return False


_FILE = TypeAdapter(list[Account])


class Accounts:
    def __init__(self, path: Path) -> None:
        self._path = path

    def all(self) -> dict[str, Account]:
        """By name. A file that cannot be read is an error, and never taken for no accounts."""
        try:
            return {account.name: account for account in _FILE.validate_json(self._path.read_bytes())}
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise InputError(f"the accounts in {self._path} cannot be read: {error.strerror}") from error
        except ValueError as error:
            raise InputError(f"the accounts in {self._path} are damaged; delete the file") from error

    def named(self, name: str) -> Account:
        if not (account := self.all().get(name)):
            raise InputError(f"there is no account {name!r}")
        return account

    def add(self, name: str, role: Role, password: str) -> None:
        if not (name.isprintable() and name == name.strip() and 0 < len(name) <= LONGEST_NAME):
            raise InputError(f"a name has 1 to {LONGEST_NAME} printable characters, and no space at an end")
        if name.casefold() in map(str.casefold, self.all()):
            raise InputError(f"there is already an account {name!r}")
        self._save(self.all() | {name: Account(name=name, role=role, password_hash=_hashed(password))})

    def set_password(self, name: str, password: str) -> None:
        self._change(name, password_hash=_hashed(password))

    def set_role(self, name: str, role: Role) -> None:
        self._change(name, role=role)

    def remove(self, name: str) -> None:
        gone = self.named(name)
        self._save({other: account for other, account in self.all().items() if account != gone})

    def _change(self, name: str, **changes: str) -> None:
        self._save(self.all() | {name: self.named(name).model_copy(update=changes)})

    def _save(self, accounts: dict[str, Account]) -> None:
        if accounts and not any(account.role == "supervisor" for account in accounts.values()):
            raise InputError("the first account, and the last, must be a supervisor's")
        with open_atomically(self._path) as file:
            system.close_to_others(Path(file.name))
            file.write(_FILE.dump_json([accounts[name] for name in sorted(accounts)], indent=2))


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"a password has at least {SHORTEST_PASSWORD} characters")
    return _HASHER.hash(password.encode(errors="replace"))
