"""Labelled scans in, a model out: find the layout, leave out bad scans, teach, and set the limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from calibration.classifiers import Classifiers
from calibration.discovery import Design, discover
from calibration.drafts import Region
from calibration.held_out import METHODS, Located, Trial, hold_out, teach
from calibration.limits import Fault, faults_in, fit_limits
from calibration.planted import Score, score
from calibration.scans import (
    THIN,
    Scan,
    alphabet_of,
    check_enough,
    of_another_length,
    scan_counts,
    spread_sample,
)
from inspector.errors import InputError
from inspector.vision.finding.locate import locate
from inspector.vision.grading.measures import Limits
from inspector.vision.print_model import CELL_PIXELS, CELL_WIDTH, PrintModel

OnProgress = Callable[[str, int, int], None]

_LAYOUT_SCANS = 48
_MOST_LEFT_OUT = 0.3  # share of the scans; beyond it the labels or the set-up are wrong, not a few cards
_MOST_ROUNDS = 4
_MOST_NAMED = 12
_SAME_SHAPE = 0.97  # correlation; a real O and 0, or B and 8, stay under 0.93
_CLIPPED_INK = 0.02  # share of the middling character's area
_MANY_REJECTS = 0.1  # share of the held-out scans


@dataclass(frozen=True)
class Training:
    model: PrintModel
    classifiers: Classifiers
    threshold: float
    used: list[Located]
    left_out: dict[str, str]  # a scan's name, and why
    scores: dict[str, Score]
    notes: list[str]

    @property
    def description(self) -> str:
        rows, search = len(self.model.layout.row_starts) - 1, self.model.search
        return (
            f"{self.model.length} characters in {rows} row{'s' * (rows > 1)},"
            f" {'light on dark' if search.polarity > 0 else 'dark on light'},"
            f" {CELL_WIDTH * np.hypot(*search.axes[:2]):.1f} px apart,"
            f" {len(self.classifiers.pixels.pixels)} of {CELL_PIXELS} pixels selected"
        )


def train(
    scans: Sequence[Scan],
    method: str = "auto",
    threshold: float = 0.95,
    region: Region | None = None,
    progress: OnProgress = lambda stage, done, total: None,
) -> Training:
    """The same scans always give the same model. Raises InputError if they cannot give a safe one."""
    if method not in ("auto", *METHODS):
        raise InputError(f"the method must be auto, pixels or qr, not {method!r}")
    if not 0 < threshold <= 1:
        raise InputError(f"the threshold must be above 0 and at most 1, not {threshold}")
    check_enough(scans)
    with threadpool_limits(1):  # threads would add up in an order of their own
        design, trials, left_out = _vet(scans, region, progress)
        progress("Teaching", 0, 2)
        used = [trial.located for trial in trials]
        taught = teach(used, design, threshold)
        limits = fit_limits(trials)
        progress("Teaching", 1, 2)
        scores = score(trials, taught, limits)
        progress("Teaching", 2, 2)
    chosen, why = _choose(method, scores)
    notes = [
        why,
        *_thinly_taught([one.scan for one in used]),
        *_weaknesses(scores[chosen]),
        *_blind_spots(trials, limits),
    ]
    return Training(
        taught.using(chosen, limits), taught.classifiers, threshold, used, left_out, scores, notes
    )


def _vet(
    scans: Sequence[Scan], region: Region | None, progress: OnProgress
) -> tuple[Design, list[Trial], dict[str, str]]:
    """Start again without the bad scans until none is left, so that they leave no trace in the model.

    After a few rounds the layout is kept, which a scan that is found only then has barely moved.
    """
    left_out, rounds = of_another_length(scans), 0
    while True:
        rounds += 1
        kept = _remaining(scans, left_out)
        sample, faults = _load(spread_sample(kept, _LAYOUT_SCANS))
        if not faults:
            design = discover(list(sample.values()), region, partial(progress, "Finding the number"))
            faults = _mistyped(kept, design)
        if not faults:
            located, faults = _locate([sample.get(scan.name, scan) for scan in kept], design, progress)
        if not faults:
            progress("Checking the scans", 0, 1)
            trials = hold_out(located, design)
            progress("Checking the scans", 1, 1)
            numbers = {scan.name: scan.number for scan in kept}
            faults = {name: _worded(fault, numbers[name]) for name, fault in faults_in(trials).items()}
            sound = _remaining(scans, left_out | faults)
            if not faults or (rounds >= _MOST_ROUNDS and alphabet_of(sound) == design.alphabet):
                return (
                    design,
                    [one for one in trials if one.located.scan.name not in faults],
                    left_out | faults,
                )
        left_out |= faults


def _worded(fault: Fault, label: str) -> str:
    if len(fault.misread) > 4:
        shown = "".join(fault.misread.get(i, character) for i, character in enumerate(label))
        return f"it is labelled {label} but shows {shown}"
    if fault.misread:
        return "; ".join(
            f"position {i + 1} is labelled {label[i]} but shows {shown}" for i, shown in fault.misread.items()
        )
    if fault.position is None:
        return fault.words
    return f"the {label[fault.position]} at position {fault.position + 1} {fault.words}"


def _remaining(scans: Sequence[Scan], left_out: dict[str, str]) -> list[Scan]:
    """Raises InputError if they are too few to go on."""
    if len(left_out) > _MOST_LEFT_OUT * len(scans):
        raise InputError(
            f"{len(left_out)} of {len(scans)} scans are unfit to teach from:{_listing(left_out)}"
        )
    kept = [scan for scan in scans if scan.name not in left_out]
    try:
        check_enough(kept, "remaining scans")
    except InputError as error:
        raise InputError(f"{error}. Left out:{_listing(left_out)}") from error
    return kept


def _load(scans: Sequence[Scan]) -> tuple[dict[str, Scan], dict[str, str]]:
    """The scans with their frames in memory, by name, and those that cannot be read."""
    loaded, faults = {scan.name: scan.kept() for scan in scans}, {}
    for name, scan in loaded.items():
        try:
            scan.load()
        except InputError as error:
            faults[name] = str(error)
    return loaded, faults


def _mistyped(scans: Sequence[Scan], design: Design) -> dict[str, str]:
    """The scans with a rare character that has the very shape of a common one, such as O typed for 0."""
    alphabet, counts, shapes = design.alphabet, scan_counts(scans), design.glyphs.matchers
    look_alikes = {
        alphabet[a]: alphabet[b]
        for a, b in np.argwhere(shapes @ shapes.T > _SAME_SHAPE)
        if counts[alphabet[a]] < THIN <= counts[alphabet[b]]
    }
    return {
        scan.name: f"position {position} is labelled {character} but shows {look_alikes[character]}"
        for scan in scans
        for position, character in enumerate(scan.number, 1)
        if character in look_alikes
    }


def _locate(
    scans: Sequence[Scan], design: Design, progress: OnProgress
) -> tuple[list[Located], dict[str, str]]:
    located, faults = [], {}
    for done, scan in enumerate(scans, 1):
        try:
            frame = scan.load()
        except InputError as error:
            faults[scan.name] = str(error)
            continue
        detection, _ = locate(frame, design.search, design.layout, design.glyphs)
        if not detection.fit:
            faults[scan.name] = "it shows no number like the other scans'"
        elif untaught := set(scan.number) - set(design.alphabet):
            faults[scan.name] = f"its label has {min(untaught)}, and does not match its print"
        else:
            located.append(Located(scan, detection, (frame.shape[0], frame.shape[1])))
        progress("Reading the scans", done, len(scans))
    return located, faults


def _listing(faults: dict[str, str]) -> str:
    lines = [f"{name}: {why}" for name, why in faults.items()]
    if len(lines) > _MOST_NAMED:
        lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
    return "".join(f"\n  {line}" for line in lines)


def _choose(method: str, scores: dict[str, Score]) -> tuple[str, str]:
    if method != "auto":
        return method, f"Method {method}, as asked."
    pixels, qr = (
        (scores[name].passed.total(), scores[name].rejected, scores[name].misread) for name in METHODS
    )
    if qr < pixels:
        return "qr", "Method qr: the projection did better than the selected pixels on held-out cards."
    return "pixels", "Method pixels: the projection did no better on held-out cards."


def _thinly_taught(scans: Sequence[Scan]) -> list[str]:
    thin = sorted(character for character, count in scan_counts(scans).items() if count < THIN)
    advice = "good cards that have them may be rejected until more scans show them"
    return [f"Thinly taught, from fewer than {THIN} scans each: {', '.join(thin)}; {advice}."] if thin else []


def _weaknesses(result: Score) -> Iterator[str]:
    if result.rejected > _MANY_REJECTS * result.scans:
        yield (
            f"{result.rejected} of {result.scans} held-out scans were rejected, so expect false rejects:"
            " add scans, or make the characters larger or sharper."
        )
    for defect, count in (+result.passed).items():
        yield (
            f"{count} of {result.planted[defect]} held-out scans passed with {defect} planted:"
            " the scans' own print varies about as much."
        )


def _blind_spots(trials: Sequence[Trial], limits: Limits) -> Iterator[str]:
    """What the camera does not show, no limit can catch."""
    if limits.clearance < CELL_WIDTH:
        yield (
            "The scans leave little room beside the number, so an extra character may be out of view:"
            " widen the view by two characters at each end."
        )
    light_ink = trials[0].design.search.polarity > 0
    if light_ink and np.median([trial.glare for trial in trials]) > _CLIPPED_INK:
        yield "The ink saturates the camera, which hides pale print and small blots: shorten the exposure."
