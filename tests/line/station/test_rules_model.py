"""The station's own requests, decisions and journal, in any order, against a small model of its rules.

Real frames are judged by a real model. Only the sockets and the worker processes are left out.
"""

import itertools
import json
import multiprocessing
import os
import shutil
import tempfile
import time
from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from inspector.jobs.progress import Triggered
from inspector.line.config import parse_config
from inspector.line.frames import Card
from inspector.line.job_files import reprint_file
from inspector.line.models import load_model
from inspector.line.station import commands
from inspector.line.station.decider import Decider
from inspector.line.station.ledger import Ledger
from inspector.line.station.sockets import Requester
from inspector.line.station.work_queue import PendingTrigger, WorkQueue
from inspector.protocol.requests import REQUESTS
from inspector.records.files import write_atomically
from inspector.records.journal_audit import audit
from inspector.records.products import Library
from tests.line.rig import good_cards, other_model, write_numbers
from tests.support import DEMO_MODEL, WINDOWS

CARDS = 9
CONFIG = 'camera = {kind = "basler", exposure_us = 100}\nstation = {deadline_ms = 60_000}'
BRIGHT = {"exposure_us": 200}

cards = st.integers(0, CARDS - 1)
lists = st.lists(cards, min_size=1, max_size=4, unique=True)
products = st.sampled_from([None, None, 1, 2])
seldom = st.sampled_from([False, False, False, True])


@cache
def printed():
    return good_cards(CARDS)


@cache
def models():
    with tempfile.TemporaryDirectory() as name:
        return [load_model(file, Path(name)) for file in (DEMO_MODEL, other_model(Path(name)))]


def number(card):
    return None if card is None else printed()[card].expected


def in_this_process(work, *arguments, **keywords):
    return SimpleNamespace(result=lambda: work(*arguments, **keywords))


@dataclass
class Order:
    id: int
    cards: list | None
    position: int = 1
    product: int = 1
    free: int = 0  # other jobs' passes up to this seq do not count
    seen: set = field(default_factory=set)


@dataclass
class Reprint:
    job: Order
    cards: list
    position: int = 1


@dataclass
class Pass:
    seq: int
    card: int
    job: Order | None
    void: bool = False


class Station(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.config = parse_config(CONFIG, self.folder / "line.toml")
        self.config.data.mkdir()
        self.inline = patch.object(commands, "start_worker", in_this_process)
        self.inline.start()
        self.jobs, self.passes, self.seq = [], [], 0
        self.product, self.taught, self.capturing, self.scans = 1, {1: models()[0], 2: None}, 0, set()
        self.order = self.reprint = None
        for model in models():
            write_atomically(self.folder / f"{model.hash}.model", model.content)
        self.start()
        self.change_model(0, 1)
        assert self.ask("add_product", name="second") and self.ask("edit_product", product=2, exposure=BRIGHT)

    def start(self):
        self.ledger, self.queue = Ledger(self.config.data, 3), WorkQueue()
        self.ledger.resume("frames")
        self.decider = Decider(self.config, self.ledger, self.model)
        self.exposure = Library(self.config.data).get(self.ledger.progress.product).exposure
        camera = SimpleNamespace(pictures=[], problem="", adjust=partial(setattr, self, "exposure"))
        self.commands = commands.Commands(self.config, self.ledger, self.decider, self.queue, camera)

    def teardown(self):
        self.inline.stop()
        self.ledger.journal.close()
        fault = audit(self.config.data).fault
        shutil.rmtree(self.folder)
        assert not fault

    def ask(self, op, **fields):
        """The reply, or None for a refusal, which must have changed nothing."""
        replies, before = [], self.ledger.progress
        client = Requester(replies.extend, [])
        self.commands.handle(REQUESTS.validate_python({"op": op, **fields}), client)
        while not replies:
            wait(self.commands._under_way)
            self.commands.step()
            self.queue.make_change()
        if (reply := json.loads(replies[0])).pop("ok"):
            return reply
        assert "Error(" not in reply["error"] and self.ledger.progress == before, reply
        return None

    def load_list(self, chosen, **how):
        file = write_numbers(self.folder / "list.csv", map(number, chosen))
        return self.ask("load_job", file=str(file), **how)

    @property
    def model(self):
        return self.taught[self.product]

    @property
    def job(self):
        return self.reprint.job if self.reprint else self.order

    @property
    def stopped(self):
        """When to stop is tested elsewhere. Here it only matters what a stop does."""
        return self.ledger.progress.stop is not None

    @property
    def halted(self):
        return self.stopped or self.capturing or not self.model

    def may_start(self, product, job=None):
        """`job` is one that has to stay with its product."""
        product = product or self.product
        changes_over = not self.order and self.taught[product]
        return bool(product == self.product or changes_over) and (not job or job.product == product)

    def holding(self, card, job):
        standing = (each for each in self.passes if each.card == card and not each.void)
        return [each for each in standing if not job or each.job is job or each.seq > job.free]

    def taken(self, chosen, job):
        return {card for card in chosen for each in self.holding(card, job) if not job or each.job is not job}

    def ordered(self, job):
        return job.cards or sorted(job.seen, key=number)

    def next_card(self):
        using = self.reprint or self.order
        return next(iter(using.cards[using.position - 1 :]), None) if using and using.cards else None

    def end_spent_reprint(self):
        if self.reprint and self.next_card() is None and not self.stopped:
            self.reprint = None

    def open(self, job, reuse, product=None):
        job.product = self.product = product or self.product
        self.capturing = self.capturing if self.order is job and not (reuse or self.reprint) else 0
        job.free = self.seq if reuse else job.free
        self.jobs += [job] if job.id > len(self.jobs) else []
        self.order, self.reprint = job, None

    @initialize(chosen=lists)
    def first_order(self, chosen):
        self.load(chosen, None, False, None)

    @rule(chosen=lists, again=st.none() | cards, reuse=seldom, product=products)
    def load(self, chosen, again, reuse, product):
        if again is not None:
            chosen = self.jobs[again % len(self.jobs)].cards or chosen
        known = next((job for job in reversed(self.jobs) if job.cards == chosen), None)
        if self.order:
            job, allowed = self.order, self.order.cards == chosen and self.job is self.order
        else:
            job = known if known and not reuse else Order(len(self.jobs) + 1, chosen)
            allowed = reuse or not self.taken(chosen, job)
        bound = job in self.jobs and (not product or self.missing(job)[0])
        allowed &= self.may_start(product, job if bound else None)
        assert bool(self.load_list(chosen, reuse=reuse, product=product)) == allowed
        if allowed:
            self.open(job, reuse, product)

    @precondition(lambda self: not self.order)
    @rule(reuse=seldom, product=products)
    def load_by_name(self, reuse, product):
        allowed = self.may_start(product)
        assert bool(self.ask("load_job", name="batch", reuse=reuse, product=product)) == allowed
        if allowed:
            self.open(Order(len(self.jobs) + 1, None), reuse, product)

    @rule(product=st.integers(1, 2), count=st.sampled_from([0, 0, 1, 2]))
    def capture(self, product, count):
        allowed = not self.order or (product == self.product and not (count and self.model))
        assert bool(self.ask("capture", product=product, cards=count)) == allowed
        if allowed:
            self.product, self.capturing = product, count

    @rule(which=cards, kept=st.integers(0, 4), added=lists, product=products)
    def amend(self, which, kept, added, product):
        job = self.jobs[which % len(self.jobs)]
        chosen = list(dict.fromkeys([*self.ordered(job)[:kept], *added]))
        allowed = bool(set(chosen) & set(self.ordered(job))) and not self.taken(chosen, job)
        allowed &= not self.order or self.order is job is self.job
        allowed &= self.may_start(product, job)
        reply = self.load_list(chosen, amend=True, job=job.id, product=product)
        assert bool(reply) == allowed
        if allowed:
            used = (job.cards or [])[: job.position - 1]
            if used and used[-1] in chosen:
                assert reply["job"]["position"] == chosen.index(used[-1]) + 2
            job.cards, job.position = chosen, reply["job"]["position"]
            self.open(job, False, product)
            self.capturing = 0

    @rule(which=cards, picks=lists, foreign=seldom, product=products)
    def load_reprint(self, which, picks, foreign, product):
        job = self.jobs[which % len(self.jobs)]
        own = self.ordered(job)
        chosen = picks if foreign or not own else list(dict.fromkeys(own[pick % len(own)] for pick in picks))
        allowed = set(chosen) <= set(own) and not self.taken(chosen, job)
        allowed &= not self.reprint or self.job is job
        allowed &= self.may_start(product, job)
        assert bool(self.load_list(chosen, reprint=True, job=job.id, product=product)) == allowed
        if allowed:
            self.product, self.capturing = job.product, 0
            self.order, self.reprint = self.order or job, Reprint(job, chosen)

    @rule(count=st.integers(1, 3))
    def good_cards(self, count):
        for _ in range(count):
            self.trigger(self.next_card() or 0, False)

    @rule(card=cards, named=st.booleans())
    def trigger(self, card, named):
        self.seq += 1
        expected = card if named else None if self.halted else self.next_card()
        if self.halted or expected != card:
            reason = "stopped" if self.halted else "no_expected" if expected is None else "mismatch"
        else:
            reason = "duplicate" if self.holding(card, self.job) else "ok"
        trigger = Triggered(seq=self.seq, tag=None, expected=number(card) if named else None, time=0)
        seen = Card("frame", [printed()[card].frame])
        verdict = self.decider.decide(seen, PendingTrigger(trigger, time.monotonic())).verdict
        assert (verdict.seq, verdict.reason, verdict.expected) == (self.seq, reason, number(expected))
        assert (verdict.job_id, verdict.model) == (
            self.job and self.job.id,
            self.model.hash if self.model else "",
        )
        if self.capturing:
            self.capturing -= 1
            self.scans.add((self.product, f"card-{self.seq}.png"))
        self.passes += [Pass(self.seq, card, self.job)] if verdict.passed else []
        if self.job and expected is not None:
            self.job.seen.add(expected)
            (self.reprint or self.order).position += not named
        self.end_spent_reprint()

    @precondition(lambda self: self.passes)
    @rule(which=st.integers(0, 30), by_number=st.booleans())
    def void(self, which, by_number):
        target = self.passes[-1 - which % len(self.passes)]
        if by_number:
            held = self.holding(target.card, self.job)
            voided = [each for each in self.passes if each.card == target.card and each.void]
            reply = self.ask("void", number=number(target.card))
            target = next(reversed(held or voided), None)
            if not target or (held and voided) or (self.job and target.job is not self.job):
                assert reply is None
                return
        else:
            reply = self.ask("void", seq=target.seq)
        if target.void and self.holding(target.card, target.job):
            assert reply is None
            return
        assert reply["seq"] == target.seq
        was_void, target.void = target.void, True
        if target.job and target.job not in (self.order, self.job) and not was_void:
            self.check_reprint_file(target.job)

    @rule(record=st.integers(1, 5))
    def move(self, record):
        using = self.reprint or self.order
        allowed = bool(using and using.cards) and record <= len(using.cards) + 1
        assert bool(self.ask("move", record=record)) == allowed
        if allowed:
            using.position = record
            self.end_spent_reprint()

    @precondition(lambda self: self.stopped)
    @rule()
    def clear(self):
        assert self.ask("accept_journal") is None
        assert self.ask("clear") == {} and not self.stopped
        self.end_spent_reprint()

    @precondition(lambda self: self.order)
    @rule()
    def close(self):
        job = self.job
        assert self.ask("close_job")["reconciliation"]["job"]["id"] == job.id
        self.order, self.reprint = None if job is self.order else self.order, None
        self.check_reprint_file(job)

    @rule(model=st.integers(0, 1), product=st.integers(1, 2))
    def change_model(self, model, product):
        self.taught[product] = models()[model]
        assert self.ask("model", file=f"{models()[model].hash}.model", product=product)

    @rule()
    def restart(self):
        before = self.ledger.progress
        self.ledger.journal.close()
        self.start()
        assert self.ledger.progress == before

    def missing(self, job):
        made = {each.card for each in self.passes if each.job is job and not each.void}
        return made, [card for card in self.ordered(job) if card not in made]

    def to_reprint(self, job):
        return [number(card) for card in self.missing(job)[1] if not self.taken([card], job)]

    def check_reprint_file(self, job):
        file = reprint_file(self.config.data, job.id)
        assert (file.read_text().split() if file.exists() else []) == self.to_reprint(job)

    @invariant()
    def the_station_stands_where_the_model_does(self):
        progress = self.ledger.progress
        assert (progress.job and progress.job.id) == (self.job and self.job.id)
        assert self.ledger.rules.expectation(progress)[0] == number(self.next_card())

    @invariant()
    def the_job_the_model_the_exposure_and_the_scans_are_of_one_product(self):
        progress, library = self.ledger.progress, Library(self.config.data)
        product = library.get(self.product)
        assert (progress.product, progress.capturing) == (self.product, self.capturing)
        assert not progress.job or progress.job.product == self.product
        live = self.decider.model and self.decider.model.hash
        assert progress.model == product.model == live == (self.model and self.model.hash)
        assert self.exposure.model_dump(exclude_none=True) == (BRIGHT if self.product == 2 else {})
        assert {(each, scan.name) for each in (1, 2) for scan in library.scans(each).glob("*")} == self.scans

    @invariant()
    def no_number_passes_twice_unless_a_job_was_told_to_reuse_it(self):
        journal = self.ledger.journal
        standing = [each for each in journal.verdicts() if each.passed and not journal.is_voided(each.seq)]
        for index, later in enumerate(standing):
            free = self.jobs[later.job_id - 1].free if later.job_id else 0
            earlier = [each for each in standing[:index] if each.read == later.read]
            assert all(each.seq <= free and each.job_id != later.job_id for each in earlier)

    @invariant()
    def every_reconciliation_adds_up(self):
        for job in self.jobs:
            (made, missing), ordered = self.missing(job), set(self.ordered(job))
            account, reprint = self.ledger.journal.reconcile(job.id)
            assert account.ordered == len(ordered) == account.passed + account.rejected + account.never_seen
            assert (account.passed, account.unlisted) == (len(made & ordered), len(made - ordered))
            assert (account.rejected, reprint) == (len(job.seen & set(missing)), self.to_reprint(job))


@pytest.mark.skipif(WINDOWS, reason="it forks a station at each statement")
def test_a_kill_at_any_statement_of_a_changeover_leaves_the_old_product_or_the_new():
    def change_over(statements):
        station.start()
        fuse = itertools.count(statements, -1)
        station.ledger.journal._database.set_trace_callback(lambda _: next(fuse) or os._exit(1))
        station.load_list([0, 1], product=2)
        os._exit(0)

    station = Station()
    station.change_model(1, 2)
    for statements in itertools.count():
        station.ledger.journal.close()
        child = multiprocessing.get_context("fork").Process(target=change_over, args=(statements,))
        child.start()
        child.join()
        if child.exitcode == 0:
            station.open(Order(1, [0, 1]), False, product=2)
        station.start()
        station.the_station_stands_where_the_model_does()
        station.the_job_the_model_the_exposure_and_the_scans_are_of_one_product()
        assert not station.stopped and statements < 50
        if child.exitcode == 0:
            break
    station.teardown()
    assert statements > 5


TestStation = Station.TestCase
TestStation.settings = settings(max_examples=25, stateful_step_count=40)
