"""A whole job of a shared set on a real line, from teaching to closing for good, with its words searched."""

import csv
import io
import json
import shutil
import signal
import zipfile
from contextlib import closing, suppress

import zmq
from pymodbus.client import ModbusTcpClient
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.errors import InputError
from inspector.protocol.registers import ToPlc
from tests.console.rig import ConsoleLine
from tests.support import free_port, wait_for
from tests.two_fields import KI

PRINTED = "0800 246 1357"  # on every card
PAGES = "line", "cards", "events", "jobs", "jobs/1", "scans", "training", "products", "products/1/export"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def as_csv(records):
    return "".join(",".join(row) + "\n" for row in [records[0], *(one.values() for one in records)]).encode()


class WholeJob:
    """`keep` chooses cards from the set's truth. `thorough` teaches twice, and asks for every picture."""

    def __init__(self, folder, data_set, search, keep=list, thorough=True, fields=None):
        self.folder, self.set, self.thorough, self.out = folder, data_set, thorough, folder / "out"
        self.truth = keep(rows(data_set / "line/truth.csv"))
        listed = {row.pop("file"): row for row in rows(data_set / "line/expected.csv")}
        self.records = [listed[row["file"]] for row in self.truth]
        self.labels = rows(data_set / "scans/labels.csv")
        self.key = next(iter(self.records[0]))
        values = [(name, row[name]) for row in (*listed.values(), *self.labels) for name in self.records[0]]
        secret = {"pin", "puk", "pan"}
        self.search = search(
            {KI, *(value for name, value in values if name in secret)},
            [
                PRINTED.replace(" ", ""),
                *(v[-4:] if name == "pan" else v for name, v in values if name not in {"pin", "puk"}),
            ],
        )
        if fields:
            self.labels = [{name: row[name] for name in ("file", *fields)} for row in self.labels]
        self.verdicts, self.replay = [], {}

    def run(self):
        good = [i for i, row in enumerate(self.truth) if row["verdict"] == "pass"]
        frames = self.folder / "frames"
        frames.mkdir(parents=True)
        for place, row in enumerate([*self.truth, self.truth[good[0]]]):
            shutil.copy(self.set / "line" / row["file"], frames / f"card_{place}.jpg")
        self.line = line = ConsoleLine(
            self.folder,
            (),
            model="untaught.model",
            recording={"frames": "all"},
            modbus={"port": free_port()},
            station={"stop_after_rejects": 0},
        )
        line.is_healthy = self._console_answers
        with line, zmq.Context() as context, context.socket(zmq.SUB) as self._subscriber:
            self._subscriber.connect(line.publish)
            self._subscriber.subscribe(b"")
            self._teach(upload=True)
            self._make_cards()
            self._remake(self.records[good[0]][self.key])
            if self.thorough:
                self._teach(upload=False)
            self._read_pages()
            self._export()
            self.search.folder(line.config.data)
            self.ask("close_job", for_good=True)
            self._listen()
        self.search.add("the log", line.log.encode())
        self.search.folder(line.config.data)
        self.search.folder(self.out)
        return self

    def ask(self, op, **members):
        try:
            reply = self.line.ask(op, **members)
        except InputError as error:
            reply = {"error": str(error)}
        self.search.add(f"the reply to {op}", json.dumps(reply).encode())
        return reply

    def page(self, path, **query):
        answer = self.line.http.get(path, params=query).raise_for_status()
        self.search.add(path, answer.content)
        return answer

    def command(self, *words):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        self.search.add(f"the output of {words[0]}", result.output.encode())
        return result.output

    def _console_answers(self):
        with suppress(Exception):
            return self.line.get("training")

    def _teach(self, upload):
        line = self.line
        if upload:
            with zipfile.ZipFile(archive := io.BytesIO(), "w") as scans:
                scans.writestr("labels.csv", as_csv([row | {"ki": KI} for row in self.labels]))
                for row in self.labels:
                    scans.write(self.set / "scans" / row["file"], row["file"])
            batch = line.upload({"scans.zip": archive.getvalue()})
            self.search.folder(line.config.data)
            line.post("scans/upload", batch=batch).raise_for_status()
            self.page(
                f"/api/scans/{self.labels[0]['file']}", small=not self.thorough or len(self.labels[0]) == 2
            )
        line.post("training").raise_for_status()
        state = wait_for(lambda: not (state := line.get("training"))["progress"] and state, 900)
        assert not state["failure"], state["failure"]
        line.post("model", model=state["candidate"]["model"], premise={}).raise_for_status()

    def _make_cards(self):
        line = self.line
        batch = line.upload({"job.csv": as_csv([record | {"Ki": KI} for record in self.records])})
        line.post("jobs", batch=batch, file="job.csv").raise_for_status()
        for place in range(len(self.records)):
            if place == len(self.records) // 2:
                self._crash(place)
            self.verdicts.append(self.ask("trigger")["verdict"])
            self._listen()
            for view in ("marked", "number") * self.thorough:
                self.ask("picture", view=view)
        self.ask("picture", view="raw")
        self.ask("picture", sealed=True)
        self.ask("look")

    def _crash(self, cards):
        started = self.line.wait(lambda status: status.recorded == cards).started
        self.line.processes()["station"].send_signal(signal.SIGKILL)
        self.line.wait(lambda status: status.started != started and status.ready, 200)

    def _remake(self, number):
        """Void a good card by its number, close the job, and make that card again from the reprint list."""
        self.voided = self.ask("void", number=number)
        self.ask("void", number=self.labels[0][self.key])
        reprints = self.ask("close_job")["reconciliation"]["reprint_file"]
        self.ask("load_job", file=reprints, reprint=True)
        self.remade = self.ask("trigger", expected=number)["verdict"]
        self.found = self.page("/api/cards", number=number).json()["cards"]
        self.line.wait(lambda status: status.recorded == status.seq - status.started_seq)

    def _read_pages(self):
        for path in PAGES:
            self.page(f"/api/{path}")
        for name in "reprint.csv", "reprint.xlsx", "reconciliation.csv", "reconciliation.xlsx":
            self.page(f"/api/jobs/1/{name}")
        self.page("/metrics")
        self.page("/api/training/report")
        self.page(f"/api/scans/{self.labels[0]['file']}")
        for verdict in self.verdicts:
            self.page(f"/api/cards/{verdict['seq']}")
            if self.thorough:
                self.page(f"/api/cards/{verdict['seq']}/picture")
        if self.thorough:
            self.page("/api/report", job=1)
        for process in self.line.processes().values():
            self.search.add("a command line", " ".join(process.cmdline()).encode())

    def _export(self):
        data, out = self.line.config.data, self.out
        out.mkdir()
        for suffix in "csv", "xlsx", "jsonl":
            self.command("export", data, "--out", out / f"verdicts.{suffix}")
        self.command("export", data, "--job", 1, "--reprint", "--out", out / "reprint.csv")
        self.command("report", data, "--out", out / "report.html")
        self.command("backup", data, out / "backup")
        self.command("audit", data)
        report = ("--report", out / "replay.html") * self.thorough
        self.replay = json.loads(self.command("replay", data, "--json", "--out", out / "replay.csv", *report))
        self.command("find", data, self.records[0][self.key])

    def _listen(self):
        while self._subscriber.poll(0):
            self.search.add("the publisher", b" ".join(self._subscriber.recv_multipart()))
        with closing(ModbusTcpClient("127.0.0.1", port=self.line.config.modbus.port, timeout=30)) as plc:
            words = plc.read_input_registers(ToPlc.START, count=ToPlc.size()).registers
        self.search.add("the registers", b"".join(word.to_bytes(2) for word in words))
