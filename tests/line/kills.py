"""Rounds of SIGKILL to a line under load, and what must be true after them."""

import itertools
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil
import zmq

from inspector.errors import InputError
from inspector.protocol.client import NoAnswer, connect
from inspector.protocol.requests import Trigger
from inspector.protocol.verdict import Verdict
from inspector.records.images import save_image
from inspector.simulator.cards import line_cards
from inspector.simulator.plc import Plc
from inspector.simulator.setup import Setup
from tests.line.rig import SLOW_START_S, Line, write_numbers
from tests.support import free_port, wait_for

VICTIMS = ["station", "grabber", "gateway", "supervisor"]
CARDS_A_ROUND = 24  # at most; the kill falls among them


class Ordeal:
    """A line with a job, one card in five of which is bad. `triggered` cards come by ZeroMQ and by Modbus."""

    def __init__(self, folder, rounds, triggered=True, seed=0):
        self.random, self.triggered, self.truth = random.Random(seed), triggered, []
        (folder / "frames").mkdir(parents=True)
        count = CARDS_A_ROUND * rounds if triggered else 150 * rounds
        for n, card in enumerate(line_cards(Setup(), count, seed=seed, defects=["wrong", "blank"]), 1):
            save_image(folder / f"frames/{n}.jpg", card.frame)
            self.truth.append((card.expected, card.verdict == "pass"))
        write_numbers(folder / "job.csv", [number for number, _ in self.truth])
        self.line = Line(
            folder,
            camera={"trigger": "software"} if triggered else {"rate": 100},
            job={"file": "job.csv"},
            station={"stop_after_rejects": 0},
            modbus={"port": free_port()},
        )
        self.plc = Plc("127.0.0.1", self.line.config.modbus.port, scan_ms=0.5)
        self.published, self.acknowledged, self.gate_passes = [], {}, []
        self.tags, self.orphans, self.killed = map(str, itertools.count()), 0, Counter()

    def run(self, victims):
        line = self.line
        with connect(zmq.SUB, line.publish) as self.listener:
            self.listener.subscribe(b"verdict.")
            with line:
                for victim in victims:
                    self._round(victim)
                last = max(self.acknowledged) if self.triggered else len(self.truth)
                line.wait(lambda status: status.seq >= last and status.ready, SLOW_START_S)
            self._listen()
        return self

    def faults(self):
        """How often each promise was broken."""
        verdicts = self.verdicts = self.line.verdicts()
        by_seq, tags = {v.seq: v for v in verdicts}, Counter(v.tag for v in verdicts)
        with self.line.journal() as journal:
            position = journal.progress().job.position
        cards = [(v, *self.truth[v.seq - 1]) for v in verdicts]
        return {
            "published verdicts not in the journal": sum(by_seq.get(v.seq) != v for v in self.published),
            "verdicts published twice": len(self.published) - len({v.seq for v in self.published}),
            "acknowledged triggers without exactly one verdict": sum(
                seq not in by_seq or by_seq[seq].tag != tag or tags[tag] != 1
                for seq, tag in self.acknowledged.items()
            ),
            "verdicts on another card's number or frame": sum(
                v.expected != number or v.record != v.seq or v.frame not in ("", f"{v.seq}.jpg")
                for v, number, _ in cards
            ),
            "gaps in seq": verdicts[-1].seq - len(verdicts),
            "wrong passes": sum(v.passed and not good for v, _, good in cards)
            + sum(not by_seq[seq].passed for seq in self.gate_passes),
            "orphan processes": self.orphans,
            "records by which the job is out of place": abs(position - len(verdicts) - 1),
        }

    def _round(self, victim):
        line = self.line
        with self.plc as plc, line.client(0.3) as client:
            wait_for(lambda: self._linked(plc), SLOW_START_S)
            processes = line.processes()
            kill = threading.Timer(
                self.random.uniform(0, 0.02), processes[victim].send_signal, [signal.SIGKILL]
            )
            if self.triggered:
                self._load(plc, client, kill, victim == "gateway" or self.random.random() < 0.3)
            else:
                seq = line.wait(lambda status: status.ready).seq
                line.wait(lambda status: status.seq > seq or status.finished)
                kill.start()
            kill.join()
        self.killed[victim] += 1
        if victim == "supervisor":
            line.process.wait()
            self.orphans += len(_survivors(list(processes.values())))
            line.launch()
        else:
            assert not _survivors([processes[victim]])
        line.wait(lambda status: status.ready, SLOW_START_S)
        self._listen()

    def _load(self, plc, client, kill, by_modbus):
        for card in range(CARDS_A_ROUND):
            if card == 3:
                kill.start()
            if by_modbus:
                outcome = plc.inspect(timeout_s=0.3)
                seq, tag = outcome.seq, outcome.tag
                self.gate_passes += [seq] if outcome.passed else []
            else:
                seq, tag = None, next(self.tags)
                with suppress(NoAnswer):
                    seq = client.ask(Trigger(tag=tag, wait=self.random.random() < 0.5))["seq"]
            if seq:
                assert seq not in self.acknowledged
                self.acknowledged[seq] = tag
            elif card >= 3:
                return

    def _linked(self, plc):
        with suppress(InputError):
            return plc.link().state

    def _listen(self):
        while self.listener.poll(0):
            self.published.append(Verdict.model_validate_json(self.listener.recv_multipart()[1]))


def _survivors(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    give_up_at = time.monotonic() + 10
    while (left := list(filter(alive, processes))) and time.monotonic() < give_up_at:
        time.sleep(0.01)
    return left
