"""A model is right or is not written: the last checks, each of which refuses it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from calibration.held_out import Located, Taught
from calibration.planted import escapes
from calibration.proposals import propose
from calibration.refusal import Refusal, cells_picture, listing
from calibration.scans import Scan, spread_sample
from calibration.second_reader import SecondReader
from calibration.vetting import MOST_LEFT_OUT
from inspector.api import Inspector
from inspector.vision.card.soundness import MAX_PRINTS, is_sound
from inspector.vision.model import Model
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH, PrintModel

_ASTRAY = 0.7  # of a cell: the independent reader places a character to about a third of one
_READ = 0.05  # its odds for a character that it has read as labelled
# Deviations. Seating and the background favour the shape that is tried, so a character passes as another
# from about a third of the way.
_LEAST_APART = 9.0
_OWN_SCANS, _SPOILT_SCANS = 48, 2


def check_cells(
    field: str, title: str, model: PrintModel, located: Sequence[Located], reader: SecondReader
) -> None:
    """Each cell must hold its character. Where that never changes, only the independent reader can tell."""
    read = [one for one in located if reader.has_read(one.scan)]
    offsets = np.array([_offsets(field, one, reader) for one in read]).reshape(-1, model.length)
    astray = (offsets > _ASTRAY).sum(axis=0) > np.maximum((offsets <= _ASTRAY).sum(axis=0), 1)
    if positions := (np.flatnonzero(astray) + 1).tolist():
        raise Refusal(
            f"the labels are right, but the cell at {_named(positions)} of the {title} cannot be kept on its"
            " character. Its spacing varies too much from scan to scan, or other marks crowd it",
            cells_picture(read[0], model.layout, positions),
        )


def _offsets(field: str, located: Located, reader: SecondReader) -> NDArray[np.float64]:
    """In cells, how far from each one's middle its character was read; NaN where it was not."""
    poses = located.detection.poses
    to_cells = np.linalg.inv(poses[:, 2:].reshape(-1, 2, 2)) / (CELL_WIDTH, CELL_HEIGHT)
    ways = [
        np.where(
            one.odds > _READ,
            abs(np.einsum("ni,nij->nj", one.points - poses[:, :2], to_cells)).max(axis=1),
            np.nan,
        )
        for one in propose(reader.lines(located.scan), located.scan.labels)
        if one.field == field
    ]
    # One that is nowhere near is another print of the field.
    return next((way for way in ways if (way < 1).any()), np.full(len(poses), np.nan))


def check_own_scans(model: Model, scans: Sequence[Scan], first: Sequence[Located]) -> list[str]:
    """Most must pass. Returns a note on any that do not. `first` is the first print in each scan."""
    if not is_sound(model):
        raise Refusal(
            f"the card is beyond a model's limits, such as {MAX_PRINTS} prints; choose with --fields"
        )
    inspector, sample = Inspector(model), spread_sample(scans, _OWN_SCANS)
    results = {scan.name: inspector.inspect(scan.load_colour(), scan.labels) for scan in sample}
    rejected = {
        name: one.message.partition(". ")[0] or one.reason.value
        for name, one in results.items()
        if not one.passed
    }
    if len(rejected) > MOST_LEFT_OUT * len(sample):
        raise Refusal(
            f"the labels are right, but the model would reject {len(rejected)} of its own {len(sample)}"
            f" scans:{listing(rejected)}",
            cells_picture(
                next(one for one in first if one.scan.name in rejected), model.prints[0].model.layout
            ),
        )
    return (
        [f"The model rejects {len(rejected)} of its own scans, such as {min(rejected)}."] if rejected else []
    )


def check_apart(title: str, taught: Taught, located: Sequence[Located]) -> None:
    """Noise must not be able to make one character pass as another."""
    if taught.least_apart < _LEAST_APART:
        raise Refusal(
            f"the labels are right, but in the {title} the characters {' and '.join(taught.likest)} are too"
            " alike to be told apart safely. Add scans that show them, or improve the focus or the light",
            cells_picture(located[0], taught.model.layout),
        )


def check_escapes(title: str, model: PrintModel, located: Sequence[Located]) -> None:
    """No scan may pass with one character erased or replaced."""
    for one in located[:: -(-len(located) // _SPOILT_SCANS)]:
        if positions := escapes(model, one):
            raise Refusal(
                f"{one.scan.name} would pass with the character at {_named(positions)} of the {title}"
                " erased or replaced. The print is too faint, small or uneven there: improve the focus"
                " or the light",
                cells_picture(one, model.layout, positions),
            )


def _named(positions: Sequence[int]) -> str:
    return f"position {' or '.join(map(str, positions))}"
