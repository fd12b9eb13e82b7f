"""What an operator should know of a print that has been taught."""

from collections.abc import Iterator, Sequence
from string import digits

import numpy as np

from calibration.held_out import Trial
from calibration.planted import Score
from calibration.scans import THIN, scan_counts
from inspector.vision.print_model import CELL_WIDTH, PrintModel

_CLIPPED_INK = 0.01  # share of the middling character's area
_MANY_REJECTS = 0.1  # share of the held-out scans


def notes_on(model: PrintModel, trials: Sequence[Trial], result: Score) -> Iterator[str]:
    yield from _gaps(model, trials)
    yield from _weaknesses(result)
    yield from _blind_spots(model, trials)


def _gaps(model: PrintModel, trials: Sequence[Trial]) -> Iterator[str]:
    if missing := sorted(set(digits) - set(model.alphabet)):
        yield (
            f"Not taught, as no scan shows them: {', '.join(missing)}; a card that has them fails,"
            " and a job that has them is refused."
        )
    counts = scan_counts([trial.located.scan for trial in trials])
    if thin := sorted(character for character, count in counts.items() if count < THIN):
        yield (
            f"Thinly taught, from fewer than {THIN} scans each: {', '.join(thin)}; good cards that have"
            " them may be rejected until more scans show them."
        )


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


def _blind_spots(model: PrintModel, trials: Sequence[Trial]) -> Iterator[str]:
    """What the camera does not show, no limit can catch."""
    if model.limits.clearance < CELL_WIDTH:
        yield (
            "The scans leave little room beside the number, so an extra character may be out of view:"
            " widen the view by two characters at each end."
        )
    if model.search.polarity > 0 and np.median([trial.glare for trial in trials]) > _CLIPPED_INK:
        yield "The ink saturates the camera, which hides pale print and small blots: shorten the exposure."
