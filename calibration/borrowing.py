"""A short or constant field takes the characters that its scans lack from a print in the same typeface."""

from collections.abc import Sequence

import numpy as np

from calibration.fitting import Design
from calibration.glyphs import mean_shapes, unusual_classes, with_shapes
from calibration.held_out import Trial
from calibration.typefaces import Fit, fit_typeface, likest_typefaces, typeface_of
from inspector.vision.print_model import PrintModel

_UNSEEN = 1.5  # times the squared error of the shapes that the lender was fitted to, for a borrowed one
_LEAST_SHARED = 2  # characters
# The share of the shapes' variance that another print of their typeface leaves. Relief and artwork raise it
# for every typeface, and then the lender must do about as well as the best of the common ones.
_SAME, _AT_WORST, _AS_WELL = 0.025, 0.15, 1.15


def borrow(design: Design, trials: Sequence[Trial], lenders: Sequence[PrintModel]) -> Design:
    """The borrowed characters go at the end of the alphabet. If no lender will do, the design is the same."""
    shapes = np.mean([mean_shapes(trial.design.glyphs) for trial in trials], axis=0)
    offers: list[tuple[Fit, list[int]]] = []
    for lender in lenders:
        shared = [k for k, character in enumerate(design.alphabet) if character in lender.alphabet]
        wanted = [
            k
            for k, character in enumerate(lender.alphabet)
            if character not in design.alphabet and any(_alike(character, own) for own in design.alphabet)
        ]
        if wanted and len(shared) >= _LEAST_SHARED:
            typeface = typeface_of(lender.alphabet, mean_shapes(lender.glyphs))
            own = "".join(design.alphabet[k] for k in shared), shapes[shared]
            fit, common = fit_typeface(typeface, *own), likest_typefaces(*own)[0]
            if fit.error < np.clip(_AS_WELL * common.error, _SAME, _AT_WORST):
                offers.append((fit, wanted))
    if not offers:
        return design
    fit, wanted = min(offers, key=lambda offer: offer[0].error)
    alphabet = design.alphabet + "".join(fit.typeface.alphabet[k] for k in wanted)
    unusual = unusual_classes(np.array([trial.labels for trial in trials]), alphabet)
    lent = fit.shapes()[round(fit.shifts.mean()), wanted]
    glyphs = with_shapes(design.glyphs, lent, unusual, _UNSEEN * fit.error)
    return design._replace(alphabet=alphabet, glyphs=glyphs)


def _alike(one: str, other: str) -> bool:
    return one.isdigit() == other.isdigit()
