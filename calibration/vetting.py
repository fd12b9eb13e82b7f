"""Finding the prints in the scans, and leaving out the scans that are mislabelled, damaged or foreign."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from calibration.discovery import Print, discover
from calibration.held_out import Located, Trial, hold_out
from calibration.limits import faults_in
from calibration.looking import is_print
from calibration.mislabelling import explain, misnamed, mistyped
from calibration.proposals import propose
from calibration.refusal import Refusal, cells_picture, listing, text_picture
from calibration.scans import MIN_SCANS, Scan, alphabet_of, spread_sample
from calibration.second_reader import SecondReader
from calibration.sites import SEARCHED_FROM
from inspector.errors import InputError
from inspector.vision.lengths import MAX_LENGTH, MIN_FIELD_LENGTH

OnProgress = Callable[[str, int, int], None]

MOST_LEFT_OUT = 0.3  # share of the scans; beyond it the labels or the set-up are wrong, not a few cards
_LAYOUT_SCANS = 48
_MOST_ROUNDS = 4


class Vetted(NamedTuple):
    prints: list[Print]
    trials: list[list[Trial]]  # for each print, one for each scan that is used
    left_out: dict[str, str]  # a scan's name, and why


def usual_lengths(scans: Sequence[Scan]) -> dict[str, int]:
    """Of the columns that could be fields: most of their values are of one length, which can be taught."""
    lengths = {}
    for column in dict.fromkeys(column for scan in scans for column in scan.labels):
        length, count = Counter(len(scan.labels.get(column, "")) for scan in scans).most_common(1)[0]
        if MIN_FIELD_LENGTH <= length <= MAX_LENGTH and 2 * count > len(scans):
            lengths[column] = length
    if not lengths:
        raise InputError(
            f"the labels of a field must all have one length, from {MIN_FIELD_LENGTH} to {MAX_LENGTH}"
        )
    return lengths


def vet(
    scans: Sequence[Scan], left_out: dict[str, str], reader: SecondReader, progress: OnProgress
) -> Vetted:
    """Start again without the bad scans until none is left, so that they leave no trace in the model.

    After a few rounds the layout is kept, which a scan that is found only then has barely moved.
    """
    unmatched = [scan for scan in scans if scan.name in left_out and reader.has_read(scan)]
    lengths = usual_lengths(
        _remaining(scans, left_out, text_picture(unmatched[0], reader) if unmatched else None)
    )
    if len(lengths) == 1:
        left_out = _of_another_length(scans, lengths) | left_out
    held: dict[str, Scan] = {}
    rounds, kept = 0, _remaining(scans, left_out)
    while True:
        rounds += 1
        sample, faults = _load(
            [held.get(scan.name, scan) for scan in spread_sample(kept, _LAYOUT_SCANS)], held
        )
        picture = None
        if not faults:
            prints = _discover([_with_only(scan, lengths) for scan in sample], reader, progress)
            faults = _of_another_length(kept, {one.field: lengths[one.field] for one in prints})
        if not faults:
            located, faults = _locate([held.get(scan.name, scan) for scan in kept], prints, progress)
            picture = cells_picture(located[0][0], prints[0].design.layout) if located[0] else None
        if not faults:
            trials, faults = _check(located, prints, reader, progress)
            sound = _remaining(scans, left_out | faults, picture)
            whole = all(
                alphabet_of([scan.of(one.field) for scan in sound]) == one.design.alphabet for one in prints
            )
            if not faults or (rounds >= _MOST_ROUNDS and whole):
                trials = [[one for one in each if one.located.scan.name not in faults] for each in trials]
                return Vetted(prints, trials, left_out | faults)
        left_out = left_out | faults
        kept = _remaining(scans, left_out, picture)


def _remaining(
    scans: Sequence[Scan], left_out: dict[str, str], picture: np.ndarray | None = None
) -> list[Scan]:
    """Raises InputError if they are too few to go on."""
    kept = [scan for scan in scans if scan.name not in left_out]
    if len(left_out) > MOST_LEFT_OUT * len(scans):
        raise Refusal(
            f"{len(left_out)} of {len(scans)} scans are unfit to teach from:{listing(left_out)}", picture
        )
    if len(kept) < MIN_SCANS:
        raise Refusal(
            f"teaching takes {MIN_SCANS} scans, and {len(kept)} remain. Left out:{listing(left_out)}",
            picture,
        )
    return kept


def _load(scans: Sequence[Scan], held: dict[str, Scan]) -> tuple[list[Scan], dict[str, str]]:
    """The scans with their frames in memory, which are also `held` by name, and those that cannot be read."""
    faults = {}
    for scan in scans:
        try:
            held.setdefault(scan.name, scan.kept()).load()
        except InputError as error:
            faults[scan.name] = str(error)
    return [held[scan.name] for scan in scans], faults


def _with_only(scan: Scan, lengths: dict[str, int]) -> Scan:
    """Without the labels that no print can match."""
    record = {column: label for column, label in scan.labels.items() if len(label) == lengths.get(column)}
    return scan.labelled(record or {"": ""})


def _of_another_length(scans: Sequence[Scan], lengths: dict[str, int]) -> dict[str, str]:
    return {
        scan.name: f"its {column if len(scan.labels) > 1 else 'label'} has {length} characters,"
        f" and most have {usual}"
        for scan in scans
        for column, usual in lengths.items()
        if (length := len(scan.labels.get(column, ""))) != usual
    }


def _discover(scans: Sequence[Scan], reader: SecondReader, progress: OnProgress) -> list[Print]:
    prints = discover(scans, reader, partial(progress, "Finding the number"))
    stacked = any(len(one.design.layout.row_starts) > 2 for one in prints)
    if prints and not (stacked and reader.view.mirrored):
        return prints
    read = list(filter(reader.has_read, scans))
    picture = text_picture(read[0], reader)
    if prints:
        raise Refusal(
            "the scans are mirrored, which only a number of one row may be. Flip the camera's image", picture
        )
    swapped = {
        scan.name: f"it shows the label of {other.name}"
        for scan in read[:MIN_SCANS]
        for other in scans
        if other.labels != scan.labels
        and any(one.text == other.labels[one.field] for one in propose(reader.lines(scan), other.labels))
    }
    if len(swapped) > 1:
        raise Refusal(
            f"the labels belong to other scans, as when the list is a row out:{listing(swapped)}", picture
        )
    advice = (
        "and that --region holds the whole number"
        if reader.region
        else "or point at the number with --region"
    )
    raise Refusal(
        "no line of text in the scans matches their numbers. Check that each label belongs to its scan"
        f" and that the characters are at least 7 pixels tall, {advice}",
        picture,
    )


def _locate(
    scans: Sequence[Scan], prints: Sequence[Print], progress: OnProgress
) -> tuple[list[list[Located]], dict[str, str]]:
    """Each print in each scan that has them all."""
    located: list[list[Located]] = [[] for _ in prints]
    faults = {}
    for done, scan in enumerate(scans, 1):
        try:
            for each, one in zip(located, _locate_in(scan, prints), strict=True):
                each.append(one)
        except InputError as error:
            faults[scan.name] = str(error)
        progress("Reading the scans", done, len(scans))
    return located, faults


def _locate_in(scan: Scan, prints: Sequence[Print]) -> list[Located]:
    held, first, located = scan.kept(), None, []
    for one in prints:
        seen, name = one.look(held, first), one.field if len(prints) > 1 else "number"
        if not seen or not is_print(seen, one.design):
            raise InputError(f"it shows no {name} like the other scans'")
        if set(seen.scan.number) - set(one.design.alphabet):
            raise InputError(f"its {name} does not match its label")
        # The line finds a short first print by the artwork, if it must.
        near = first is not None or len(seen.agrees) < SEARCHED_FROM
        first, (height, width) = first or seen, held.load().shape
        located.append(Located(scan.of(one.field), seen.detection, (height, width), near))
    return located


def _check(
    located: Sequence[Sequence[Located]], prints: Sequence[Print], reader: SecondReader, progress: OnProgress
) -> tuple[list[list[Trial]], dict[str, str]]:
    trials: list[list[Trial]] = []
    faults: dict[str, str] = {}
    for done, (each, one) in enumerate(zip(located, prints, strict=True)):
        progress("Checking the scans", done, len(prints))
        trials.append(hold_out(each, one.design))
        by_name = {seen.scan.name: seen for seen in each}
        found = mistyped(each, one.design, reader) or {
            name: explain(fault, by_name[name], one.design, reader)
            for name, fault in faults_in(trials[-1]).items()
        }
        found |= misnamed(each, one.design, reader)
        prefix = f"{one.field}: " if len(prints) > 1 else ""
        faults = {name: prefix + found[name] for name in by_name if name in found} | faults
    return trials, faults
