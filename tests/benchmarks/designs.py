"""What the benchmarks on random designs share: their options, teaching, workers and pictures of failures."""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
from scipy.stats import binomtest

from calibration.scans import Scan
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.qa.parallel import usable_cores
from inspector.records.images import encode_image, to_grey8
from inspector.simulator.cards import FIRST_SCAN
from inspector.simulator.values import record

METHODS = ("pixels", "qr")
STRIDE = 1009  # between the line's cards in the count, so that more than its last digits change
JOB_MARGIN = 30  # records of the job before the scans' and after them
MOST_PICTURES = 5  # of one kind of failure of one design


def parser(description, designs, cards, cards_help, method):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--designs", type=int, default=designs)
    options.add_argument("--cards", type=int, default=cards, help=cards_help)
    options.add_argument("--held-back", action="store_true", help="score; without it, designs to tune on")
    options.add_argument("--method", choices=("auto", *METHODS, "both"), default=method)
    options.add_argument("--workers", type=int, default=usable_cores())
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--pictures", type=Path, help="a folder for the frames of failures")
    return options


def pool(options):
    return "held-back" if options.held_back else "tuning"


def methods(options):
    return METHODS if options.method == "both" else (options.method,)


def each_design(trial, options):
    """What `trial(options, seed)` gives for each design."""
    seeds = range(options.first_seed, options.first_seed + options.designs)
    if options.workers == 1:
        return [_on_one_core(trial, options, seed) for seed in seeds]
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as workers:
        return list(workers.map(partial(_on_one_core, trial, options), seeds))


def _on_one_core(trial, options, seed):
    cv2.setNumThreads(1)
    return trial(options, seed)


def by_labels(cards, method):
    return train([_scan(index, one, one.record) for index, one in enumerate(cards)], method)


def by_job(design, seed, cards, method):
    """The scans come unlabelled and out of order, and the job has more records than they show."""
    records = [record(design, seed, FIRST_SCAN + i) for i in range(-JOB_MARGIN, len(cards) + JOB_MARGIN)]
    job = {field.name: [one[field.name] for one in records] for field in design.fields}
    shuffled = random.Random(seed).sample(cards, len(cards))
    return train([_scan(index, one, {}) for index, one in enumerate(shuffled)], method, job=job)


def _scan(index, card, labels):
    grey = partial(to_grey8, card.frame)
    return Scan(f"scan {index + 1}", "", grey, colour=lambda: card.frame).labelled(labels)


def taught(teach, options):
    """An inspector for each method, or none, and a remark if `teach(method)` calls for one."""
    both = options.method == "both"
    try:
        training = teach("auto" if both else options.method)
    except InputError as error:
        return {}, f"refused: {error}"
    except Exception as error:  # one design's crash must not lose the others' figures
        return {}, f"CRASHED: {error!r}"
    models = {method: training.using(method) if both else training.model for method in methods(options)}
    remark = f"left out {len(training.left_out)} good scans" if training.left_out else ""
    return {method: Inspector(model) for method, model in models.items()}, remark


def keep_picture(options, seed, kind, card, result=None):
    """Save a frame, and beside it the truth and the verdict."""
    if not options.pictures:
        return
    options.pictures.mkdir(parents=True, exist_ok=True)
    stem = f"{seed:03}-{kind}".replace(" ", "-")
    if (count := len(list(options.pictures.glob(f"{stem}-*.png")))) < MOST_PICTURES:
        path = options.pictures / f"{stem}-{count + 1}.png"
        path.write_bytes(encode_image(card.frame))
        truth = f"{card.record}: {card.defect or 'good'} {card.field} {card.positions} {card.printed}"
        verdict = f"{result.reason.value} {result.field} {result.read}: {result.message}" if result else ""
        path.with_suffix(".txt").write_text(f"{truth}\n{verdict}\n")


def rate(errors, cards):
    """With its exact one-sided 95% bound."""
    if not cards:
        return "no cards"
    bound = binomtest(errors, cards, alternative="less").proportion_ci(0.95, "exact").high
    return f"{errors:,} of {cards:,} = {errors / cards:.3%} (at most {bound:.3%})"
