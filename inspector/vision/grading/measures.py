"""Every print measure, declared once: its limit, how teaching widens it, and what its failure is called.

A new measure is a member of `Limits` here, and a line in `print_check.measure_print` that fills its row.
"""

from typing import Annotated, Any, NamedTuple, get_type_hints

# What a measure does, as bits. It lowers a character's confidence or quality. As damage, it is named only
# if the character is still recognisable. A whole-print measure is the same for every character.
CONFIDENCE, QUALITY, DAMAGE, WHOLE = 1, 2, 4, 8


class Measure(NamedTuple):
    """Its size is 0 for perfect print, and grows the worse the print is."""

    does: int
    message: str  # of a card that is beyond the limit
    words: str = ""  # of a scan that is left out for it
    usual: float = 0  # the limit, unless the scans need more. The least defect that must fail measures more.
    margin: float = 0  # over the worst good scan. Without one, teaching leaves the limit as it is.
    damaged: float = 0  # real print has outliers that are still fit to teach shapes from, up to this size
    ideal: float = 0  # the value of perfect print


GLARE = Measure(CONFIDENCE, "Glare hides part of the number.")
DOUBT = Measure(CONFIDENCE, "A character is missing or in doubt.", "is in doubt")
_DOUBLED, _EXTRA_INK = "The print is doubled, smeared or too heavy.", "A character has extra ink."
_LACKS_INK = "A character lacks ink."
_SPOT, _DENSITY, _ALL = CONFIDENCE | QUALITY | DAMAGE, QUALITY | DAMAGE, QUALITY | WHOLE


class Limits(NamedTuple):
    """Where good print ends, and what is usual. The first measure beyond its limit names the fault.

    A default is what a model file without that member gets.
    """

    # The share of the ink's depth that is beyond the camera's range. With more, a void would not show.
    hidden: Annotated[float, GLARE] = 0.35
    # Shares of the usual ink.
    faintest: Annotated[
        float, Measure(_ALL, "The print is faint.", "its print is faint", 1 / 0.69, 1.05, ideal=1)
    ] = 0.69
    heaviest: Annotated[
        float, Measure(_ALL, _DOUBLED, "its print is doubled or too heavy", 0.2, 2.0, ideal=1)
    ] = 1.2
    # Heavy, soft and doubled together, as a ghost is.
    smear: Annotated[
        float, Measure(_ALL, _DOUBLED, "its print is doubled or smeared", 1.5, 1.04, ideal=1)
    ] = 1.5
    # The trace of a shifted copy.
    ghost: Annotated[float, Measure(_ALL, _DOUBLED, "its print is doubled or smeared", 0.05, 1.25)] = 0.05
    # Ink gained or lost along one line, as a share of the row's.
    streak: Annotated[
        float, Measure(_ALL, "A streak runs along the number.", "a streak runs along it", 0.07, 1.2)
    ] = 0.07
    # It fails no card, but is the most of a card's own that is allowed for in ink added and lost.
    roughness: Annotated[float, Measure(WHOLE, "", "its print is rough", 0.045, 1.25, 0.08)] = 0.045
    # The size of a spot of ink, against the character's.
    added: Annotated[float, Measure(_SPOT, _EXTRA_INK, "has extra ink", 0.095, 1.1, 0.18)] = 0.095
    # How much more ink a character has than the rest of the card, as a share.
    darker: Annotated[float, Measure(_DENSITY, _EXTRA_INK, "is too heavy", 0.22, 1.8)] = 0.22
    # The darkness of the background in a character, against both sides.
    smudge: Annotated[float, Measure(_DENSITY, _EXTRA_INK, "is smudged", 0.18, 1.7, 0.4)] = 0.18
    lost: Annotated[float, Measure(_SPOT, _LACKS_INK, "lacks ink", 0.125, 1.1, 0.18)] = 0.125
    paler: Annotated[float, Measure(_DENSITY, _LACKS_INK, "is faint", 0.33, 1.8)] = 0.33
    # The share of the way from the shape read to another.
    doubt: Annotated[float, DOUBT] = 0.4
    # The darkness of a stroke beside the characters.
    stray: Annotated[
        float,
        Measure(
            QUALITY, "There is ink or an extra character beside the number.", "has ink beside it", 0.4, 1.1
        ),
    ] = 0.4

    usual_depth: float = 1.0  # grey levels between ink and background
    usual_contrast: float = 1.0  # the same, as a share of the background
    clearance: float = 0.0  # cell pixels beyond a row's ends that must be in the frame


MEASURES: dict[str, Measure] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Limits, include_extras=True).items()
    if hint is not float
}
MEASURE_COUNT = len(MEASURES)
ROW: Any = Limits._make(range(len(Limits._fields)))  # ROW.added is that measure's row among a print's values
