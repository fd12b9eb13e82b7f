"""What people and disks do to a line's journal, and what its operator then does by the manual."""

import re
import shutil
import sqlite3
import time
from contextlib import closing

from inspector.errors import InputError
from inspector.line.ports import claim
from inspector.records.backup import back_up, restore
from inspector.records.journal_file import log_files, read_only
from inspector.records.journal_schema import FILE
from tests.support import wait_for

DAMAGES = ["delete", "empty", "rewind", "rewind the folder of", "corrupt"]
PAGE_BYTES = 4096
PATIENCE_S = 3  # with a station that cannot write its journal, before the operator restores it


class JournalDamage:
    def __init__(self, line, random):
        self._line, self._random, self._file = line, random, line.config.data / FILE
        self._copy, self._backup = line.folder / "copy", line.folder / "backup"
        self._unsafe = []  # spans of time
        self.lost, self.unnoticed = set(), 0

    def prepare(self):
        """A backup by the manual, and a plain copy of the folder, which nothing marks as one."""
        for folder in self._copy, self._backup:
            shutil.rmtree(folder, ignore_errors=True)
        data = self._line.config.data
        back_up(data, self._backup)
        self._copy.mkdir()
        for file in data.iterdir():
            if file.is_file() and not file.name.startswith(FILE):
                shutil.copy(file, self._copy)
        with closing(read_only(self._file)) as journal, closing(sqlite3.connect(self._copy / FILE)) as copy:
            journal.backup(copy)

    def do(self, damage, running):
        self._logged = len(self._line.log)
        if damage == "delete":
            self._file.unlink()
        elif damage == "empty":
            self._file.write_bytes(b"")
        elif damage == "corrupt":
            with self._file.open("r+b") as file:
                file.seek(self._random.randrange(self._file.stat().st_size // PAGE_BYTES) * PAGE_BYTES)
                file.write(self._random.randbytes(PAGE_BYTES))
        else:
            put = self._random.choice([shutil.copyfile, shutil.move])
            for file in [self._copy / FILE] if damage == "rewind" else list(self._copy.iterdir()):
                put(file, self._file.with_name(file.name))
        if damage == "rewind the folder of" or (not running and self._random.random() < 0.5):
            for file in log_files(self._file):
                file.unlink(missing_ok=True)
        self._since = time.time()

    def recover(self, last_seq):
        """The line must stop unless its journal is whole up to `last_seq`, as after a blow to a free page."""
        line = self._line
        wait_for(self._settled)  # a station that was held up may answer before it has looked at its journal
        time.sleep(0.1)
        status = wait_for(self._settled)
        if status == "refused":
            line.stop()
            with claim(line.config):
                restore(self._backup, line.config.data)
            status = line.start().status()
        if not status.stop:
            self.unnoticed += not self._is_whole(last_seq)
            return
        assert status.stop.cause == "journal", status.stop
        self.lost |= set(range(1, status.seq + 1)) - {verdict.seq for verdict in line.verdicts()}
        if not status.job:
            line.ask("load_job", file="job.csv")
        self._unsafe.append((self._since, time.time()))
        line.ask("accept_journal", record=int(re.search(r"stood at record (\d+)", status.stop.message)[1]))

    def was_unsafe(self, moment):
        return any(start < moment < end for start, end in self._unsafe)

    def _settled(self):
        if "inspector restore" in self._line.log[self._logged :]:
            return "refused"
        status = self._line.status(0.1)
        if status and status.state == "no_journal" and time.time() - self._since > PATIENCE_S:
            return "refused"
        return status and (status.ready or status.stop) and status

    def _is_whole(self, last_seq):
        try:
            with closing(read_only(self._file)) as journal:
                sound = journal.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            return sound and self.lost.union(v.seq for v in self._line.verdicts()) >= set(
                range(1, last_seq + 1)
            )
        except (sqlite3.Error, InputError):
            return False
