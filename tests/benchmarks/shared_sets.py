"""Teach each shared set with no option, and score its line: python -m tests.benchmarks.shared_sets."""

import argparse
import csv
import time
from pathlib import Path

from calibration.held_out import METHODS
from calibration.report import render_report
from calibration.scans import scans_in
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.records.images import load_image
from inspector.records.model_file import read_model, write_model
from inspector.records.scans import recorded_scans
from tests.benchmarks.tables import print_table
from tests.support import SHARED_DATA

COLUMNS = (
    "set",
    "method",
    "scans used",
    "CPU seconds",
    "good passed",
    "bad passed",
    "other number",
    "reason and field right",
)


SPOILT = {"print_defect", "unreadable"}
REASONS = {
    "absent": {"not_found", "unreadable"},
    "no-card": {"not_found"},
    **{defect: {"mismatch"} for defect in ("wrong", "next-record")},
    **{defect: {"misplaced"} for defect in ("misplaced", "skewed")},
    **{
        defect: {"wrong_design"}
        for defect in ("no-chip", "other-design", "other-value", "stain", "two-cards")
    },
}


def truth_of(line):
    if not (line / "truth.csv").exists():
        return {}
    with (line / "truth.csv").open() as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def agrees(result, row):
    return result.reason in REASONS.get(row["defect"], SPOILT) and row["field"] in ("", result.field)


def score(model, cards, truth, remarks):
    inspector, good, bad = Inspector(model), [], []
    for path, frame, record in cards:
        result, row = inspector.inspect(frame, record), truth.get(path.name, {"verdict": "pass"})
        is_good = row["verdict"] == "pass"
        where = f"{path.parent.parent.name} {model.method} {path.name} {row.get('defect', '')}"
        (good if is_good else bad).append((result, row))
        if "field" in row and not (is_good or result.passed or agrees(result, row)):
            remarks.append(f"{where} of {row['field']} gave {result.reason}: {result.message}")
        if result.passed != is_good:
            what = (
                f"rejected, {result.reason} at {result.positions}: {result.message}" if is_good else "PASSED"
            )
            remarks.append(f"{where} {what}")
    named = [agrees(result, row) for result, row in bad if "field" in row]
    return (
        f"{sum(result.passed for result, _ in good)} of {len(good)}",
        f"{sum(result.passed for result, _ in bad)} of {len(bad)}",
        sum(result.reason == "mismatch" for result, _ in good),
        f"{sum(named)} of {len(named)}" if named else "",
    )


def rows(name, options, remarks):
    folder, kept = SHARED_DATA / name, options.models and options.models / f"{name}.model"
    if options.reuse:
        models, cost = [read_model(kept)], ("", "")
    else:
        scans, began = scans_in(folder / "scans"), time.process_time()
        try:
            training = train(scans)
        except InputError as error:
            remarks.append(f"{name} refused: {error}")
            yield name, "refused", *[""] * 6
            return
        models = [training.using(method) for method in METHODS]
        cost = f"{len(training.used)} of {len(scans)}", f"{time.process_time() - began:.1f}"
        remarks += [f"{name} left out {scan}: {why}" for scan, why in training.left_out.items()]
        if kept:
            write_model(training.model, kept)
        if kept and options.reports:
            kept.with_suffix(".model.html").write_text(render_report(training, kept.name))
    cards = [(path, load_image(path), record) for path, record in recorded_scans(folder / "line")]
    for model in models:
        yield name, model.method, *cost, *score(model, cards, truth_of(folder / "line"), remarks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help="by default, all")
    parser.add_argument("--models", type=Path, help="a folder in which to keep each set's model")
    parser.add_argument("--reports", action="store_true", help="and its report")
    parser.add_argument(
        "--reuse", action="store_true", help="score the models in that folder, and teach none"
    )
    parser.add_argument("--why", action="store_true", help="list the scans left out and the wrong verdicts")
    options, remarks = parser.parse_args(), []
    names = options.sets or sorted(path.parent.name for path in SHARED_DATA.glob("*/scans"))
    results = (dict(zip(COLUMNS, row, strict=True)) for name in names for row in rows(name, options, remarks))
    print_table("The shared sets, taught from their labels with no option", results)
    print(*remarks * options.why, sep="\n")
