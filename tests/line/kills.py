"""Rounds of kills, suspensions and damage to a line under load, and what must be true after them."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import zmq

from inspector.errors import InputError
from inspector.protocol.client import NoAnswer, Refused, connect
from inspector.protocol.requests import Trigger
from inspector.protocol.verdict import Verdict
from inspector.records.images import save_image
from inspector.simulator.cards import line_cards
from inspector.simulator.modbus_link import ModbusLink
from inspector.simulator.plc import Plc
from inspector.simulator.setup import Setup
from tests.line.journal_damage import DAMAGES, JournalDamage
from tests.line.rig import SLOW_START_S, Line, survivors, write_numbers
from tests.support import WINE, free_port, wait_for

VICTIMS = ["station", "grabber", "gateway", "supervisor"]
CARDS_A_ROUND = 24  # at most; the blow falls among them
DEADLINE_MS = 150
SLACK_MS = 50  # for stalls too short for the gateway to count, and this process's own
SUSPENSIONS_S = 0.02, 0.6  # on both sides of the deadline and of the PLC's time-out
TIMEOUT_S = 0.3


class Ordeal:
    """A line with a job, one card in five of which is bad. `triggered` cards come by ZeroMQ and by Modbus.

    A round is an act and its victim: `kill`, `suspend` or `hang` (suspend for good) and a process, or one of
    `DAMAGES` and `running journal` or `stopped journal`.
    """

    def __init__(self, folder, rounds, triggered=True, seed=0):
        self.rounds, self.triggered, self.random, self.truth = rounds, triggered, random.Random(seed), []
        (folder / "frames").mkdir(parents=True)
        count = len(rounds) * (CARDS_A_ROUND if triggered else 60)
        for n, card in enumerate(line_cards(Setup(), count, seed=seed, defects=["wrong", "blank"]), 1):
            save_image(folder / f"frames/{n}.jpg", card.frame)
            self.truth.append((card.expected, card.verdict == "pass"))
        write_numbers(folder / "job.csv", [number for number, _ in self.truth])
        self.line = Line(
            folder,
            camera={"trigger": "software"} if triggered else {"rate": 100},
            job={"file": "job.csv"},
            station={"stop_after_rejects": 0, "deadline_ms": DEADLINE_MS},
            modbus={"port": free_port()},
        )
        self.plc = Plc(ModbusLink("127.0.0.1", self.line.config.modbus.port), scan_ms=0.5)
        self.damage = JournalDamage(self.line, self.random)
        self.published, self.journalled, self.vanished = [], [], set()
        self.acknowledged, self.gate_passes, self.sent = {}, [], {}  # seq: tag; outcomes; tag: time
        self.timed, self.orphans_cpu_s = set(), 0.0
        self.tags, self.orphans, self.reissued = map(str, itertools.count()), 0, 0

    def run(self):
        line = self.line
        with connect(zmq.SUB, line.publish) as self.listener:
            self.listener.subscribe(b"verdict.")
            with line:
                for act, victim in self.rounds:
                    self._round(act, victim)
                last = max(self.acknowledged, default=0)
                line.wait(
                    lambda s: s.ready and (s.seq >= last if self.triggered else s.finished), SLOW_START_S
                )
                self.account = line.ask("close_job")["reconciliation"]
            self._listen()
        self.final = self._read_journal(max(last, self._last_published()))
        self.verdicts = {v.seq: v for v in self.published + self.journalled}
        return self

    def faults(self):
        """How often each promise was broken. A `lost` seq is one that a stop for the journal owned up to."""
        verdicts, lost = self.verdicts, self.damage.lost
        tags = Counter(v.tag for v in verdicts.values())
        used = [v for v in verdicts.values() if v.record]
        passes = [v for v in verdicts.values() if v.passed]
        good = {number for number, is_good in self.truth if is_good}
        unheard = self.account["job"]["position"] - 1 - len(used)
        return {
            "wrong passes": sum(not (v.record and self.truth[v.record - 1][1]) for v in passes)
            + sum(card.read not in good for card in self.gate_passes)
            + sum(not verdicts[card.seq].passed for card in self.gate_passes if card.seq in verdicts),
            "passes after their deadline": sum(
                v.time.timestamp() - self.sent[v.tag] > (DEADLINE_MS + SLACK_MS) / 1000
                for v in passes
                if v.tag in self.timed
            ),
            "passes on a journal that had lost cards": sum(
                self.damage.was_unsafe(self.sent[v.tag]) for v in passes if v.tag in self.sent
            ),
            "journals that lost cards or were damaged with no stop": self.damage.unnoticed,
            "records used twice": len(used) - len({v.record for v in used}),
            "verdicts on another card's number or frame": sum(
                v.expected != self.truth[v.record - 1][0] or v.frame not in ("", f"{v.record}.jpg")
                for v in used
            ),
            "verdicts published twice": len(self.published) - len({v.seq for v in self.published}),
            "seqs given to two cards": self.reissued
            + sum(verdicts[v.seq] != v for v in self.published + self.journalled),
            "seqs that are neither in the journal nor lost": len(self.vanished),
            "acknowledged triggers with another's verdict, or two": sum(
                verdicts[seq].tag != tag or tags[tag] != 1
                for seq, tag in self.acknowledged.items()
                if seq in verdicts
            ),
            "records by which the job is out of place": max(0, -unheard, unheard - len(lost - set(verdicts))),
            "passes by which the reconciliation is out": abs(
                self.account["passed"] - sum(v.passed for v in self.final)
            ),
            "orphan processes": self.orphans,
        }

    def _round(self, act, victim):
        line, due = self.line, threading.Event()
        if act in DAMAGES:
            self._read_journal(self._last_published())  # or this loss would cover an earlier one
            self.damage.prepare()
        with self.plc as plc, line.client(TIMEOUT_S) as client, ThreadPoolExecutor(1) as thread:
            wait_for(lambda: self._linked(plc), SLOW_START_S)
            processes, by_modbus = line.processes(), victim == "gateway" or self.random.random() < 0.4
            delay_s, lasting_s = self.random.uniform(0, 0.02), self.random.uniform(*SUSPENSIONS_S)

            def strike():
                due.wait()
                time.sleep(delay_s)
                self._strike(act, victim, processes, lasting_s)

            blow = thread.submit(strike)
            try:
                if self.triggered:
                    self._load(plc, client, due, by_modbus, act)
                else:
                    seq = line.wait(lambda status: status.ready).seq
                    line.wait(lambda status: status.seq > seq or status.finished)
            finally:
                due.set()
            blow.result()
        if act in DAMAGES:
            self._listen()
            self.damage.recover(self._last_published())
        elif (act, victim) == ("kill", "supervisor"):
            line.process.wait()
            self.orphans += len(survivors(list(processes.values())))
            if WINE:
                line.configure(modbus={"port": free_port()})
                plc._link = ModbusLink("127.0.0.1", line.config.modbus.port)
            line.launch()
        elif act != "suspend":
            assert not survivors([processes[victim]]), f"the {victim} was not replaced"
        line.wait(lambda status: status.ready)
        self._listen()

    def _strike(self, act, victim, processes, lasting_s):
        if victim == "stopped journal":
            processes["supervisor"].suspend()  # so that no station starts meanwhile
            processes["station"].kill()
            assert not survivors([processes["station"]])
            self.damage.do(act, running=False)
            processes["supervisor"].resume()
        elif victim == "running journal":
            self.damage.do(act, running=True)
        elif act == "kill":
            if victim == "supervisor":  # nobody collects its children's times
                children = [each for name, each in processes.items() if name != victim]
                self.orphans_cpu_s += sum(sum(each.cpu_times()[:4]) for each in children)
            processes[victim].kill()
        else:
            processes[victim].suspend()
            if act == "suspend":
                time.sleep(lasting_s)
                processes[victim].resume()

    def _load(self, plc, client, due, by_modbus, act):
        for card in range(CARDS_A_ROUND):
            if card == 3:
                due.set()
            sent = time.time()
            if by_modbus:
                outcome = plc.inspect(timeout_s=TIMEOUT_S)
                seq, tag = outcome.seq, outcome.tag
                self.gate_passes += [outcome] if outcome.passed else []
            else:
                seq, tag = None, next(self.tags)
                with suppress(NoAnswer, Refused):
                    seq = client.ask(Trigger(tag=tag, wait=self.random.random() < 0.5))["seq"]
            self.sent[tag] = sent
            if by_modbus or act == "suspend":  # else it may have waited in this client for a new station
                self.timed.add(tag)
            if seq:
                self.reissued += seq in self.acknowledged
                self.acknowledged[seq] = tag
            elif card >= 3:
                return

    def _read_journal(self, last_seq):
        verdicts = self.line.verdicts()
        self.journalled += verdicts
        self.vanished |= set(range(1, last_seq + 1)) - {v.seq for v in verdicts} - self.damage.lost
        return verdicts

    def _last_published(self):
        return max((verdict.seq for verdict in self.published), default=0)

    def _linked(self, plc):
        with suppress(InputError):
            return plc.link().state

    def _listen(self):
        while self.listener.poll(0):
            self.published.append(Verdict.model_validate_json(self.listener.recv_multipart()[1]))
