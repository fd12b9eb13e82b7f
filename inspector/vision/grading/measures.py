"""Every print measure, declared once: its limit, how teaching widens it, and what its failure is called.

A new measure is a member of `Limits` here, and a line in `print_check.measure_print` that fills its row.
"""

from typing import Annotated, Any, NamedTuple, get_type_hints

# What a measure does, as bits. It lowers a character's confidence or quality. As damage, it is named only
# if the character is still recognisable. A whole-print measure is the same for all characters of a row.
# A relative one counts from the middling scan, and not from perfect print.
CONFIDENCE, QUALITY, DAMAGE, WHOLE, RELATIVE = 1, 2, 4, 8, 16


class Rule(NamedTuple):
    """How teaching sets a limit. Sizes count from perfect print, and a defect that must fail is larger."""

    words: str  # of a scan that is left out for it
    usual: float  # the limit, unless the scans need more
    roomy: float  # as far as it goes to leave room for cards that vary more than a few scans show
    margin: float  # over the worst good scan, however large that is
    damaged: float = 0  # real print has outliers that are still fit to teach shapes from, up to this size


class Measure(NamedTuple):
    does: int
    message: str  # of a card that is beyond the limit
    rule: Rule | None = None  # without one, teaching leaves the limit at its default
    ideal: float = 0  # the value of perfect print


_SPOT, _DENSITY, _ALL = CONFIDENCE | QUALITY | DAMAGE, QUALITY | DAMAGE, QUALITY | WHOLE
_DOUBLED, _MORE, _LESS = (
    "The print is doubled or smeared.",
    "A character has extra ink.",
    "A character lacks ink.",
)


class Limits(NamedTuple):
    """Where good print ends, and what is usual. The first measure beyond its limit names the fault.

    A default is what a model file without that member gets.
    """

    # The share of the ink's depth that is beyond the camera's range. With more, a void would not show.
    hidden: Annotated[float, Measure(CONFIDENCE, "Glare hides part of the number.")] = 0.35
    # Ink gained or lost along one line, as a share of the row's.
    streak: Annotated[
        float,
        Measure(
            _ALL,
            "A streak runs along the number, as from a nozzle that is dead or stuck open.",
            Rule("a streak runs along it", 0.06, 0.08, 1.2, 0.09),
        ),
    ] = 0.07
    # A share of the usual ink.
    faintest: Annotated[
        float,
        Measure(_ALL, "The print is faint.", Rule("its print is faint", 0.35, 0.38, 1.1, 0.42), ideal=1),
    ] = 0.69
    # The weighted sum of the signs of a second impression.
    smear: Annotated[
        float,
        Measure(
            _ALL | RELATIVE, _DOUBLED, Rule("its print is doubled or smeared", 0.78, 0.95, 1.1, 1.5), ideal=1
        ),
    ] = 1.5
    # The trace of a shifted copy.
    ghost: Annotated[
        float, Measure(_ALL, _DOUBLED, Rule("its print is doubled or smeared", 0.055, 0.066, 1.25))
    ] = 0.05
    # A share of the usual ink.
    heaviest: Annotated[
        float,
        Measure(_ALL, "The print is too heavy.", Rule("its print is too heavy", 0.42, 0.5, 1.25), ideal=1),
    ] = 1.2
    # It fails no card, but is the most of a card's own that is allowed for in ink added and lost.
    roughness: Annotated[float, Measure(WHOLE, "", Rule("its print is rough", 0.045, 0.045, 1.25, 0.08))] = (
        0.045
    )
    # The size of a spot of ink, against the character's.
    added: Annotated[float, Measure(_SPOT, _MORE, Rule("has extra ink", 0.115, 0.2, 1.3, 0.18))] = 0.095
    # How far it has gone towards a blot, by `Glyphs.blots`. In noisy print, this shows less ink than `added`.
    blot: Annotated[float, Measure(_SPOT, _MORE)] = 1.0
    # How much more ink a character has than the rest of the card, as a share.
    darker: Annotated[float, Measure(_DENSITY, _MORE, Rule("is too heavy", 0.28, 0.28, 1.8))] = 0.22
    # The darkness of the background in a character, against both sides.
    smudge: Annotated[float, Measure(_DENSITY, _MORE, Rule("is smudged", 0.22, 0.22, 1.7, 0.4))] = 0.18
    # The ink between a character's strokes, as a share of what dragging them sideways would leave there.
    dragged: Annotated[
        float, Measure(_DENSITY, "A character is smeared.", Rule("is smeared", 0.14, 0.19, 1.35, 0.45))
    ] = 1e6
    lost: Annotated[float, Measure(_SPOT, _LESS, Rule("lacks ink", 0.16, 0.24, 1.3, 0.18))] = 0.125
    void: Annotated[float, Measure(_SPOT, _LESS)] = 1.0
    paler: Annotated[float, Measure(_DENSITY, _LESS, Rule("is faint", 0.33, 0.5, 1.8))] = 0.33
    # The share of the way from the shape read to another.
    doubt: Annotated[float, Measure(CONFIDENCE, "A character is missing or in doubt.")] = 0.4
    # How far it has gone towards a character that the scans lack, by `Glyphs.rivals`.
    untaught: Annotated[
        float, Measure(CONFIDENCE, "A character is in doubt, and may be one that was never taught.")
    ] = 1.0
    # Its whole difference from its shape, beyond the card's usual. Unlike a spot, it is not smoothed, so it
    # shows fine changes too, and those of embossed print, in which light and shadow cancel.
    misshapen: Annotated[
        float, Measure(_SPOT, "A character is misshapen.", Rule("is misshapen", 0.25, 0.25, 1.9, 0.5))
    ] = 1e6
    # The darkness of a stroke beside the characters.
    stray: Annotated[
        float,
        Measure(
            QUALITY,
            "There is ink or an extra character beside the number.",
            Rule("has ink beside it", 0.35, 0.55, 1.2, 0.6),
        ),
    ] = 0.4

    other_marks: float = 1.0  # the share that counts of a stroke beside the characters that is unlike them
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
