"""How much the printer, the belt, the light and the camera vary from card to card."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Conditions:
    """A single number is the most, either way. Blurs are in digit heights; levels are out of 255.

    Weight and density together stay under the share of ink whose loss makes a card bad.
    """

    weight: int  # steps of stroke weight
    density: Range  # of the ink
    angle_deg: float
    shift: float  # share of the frame
    scale: float
    perspective: float  # how much larger the card's near edge is than its middle
    gain: Range
    shading: float  # change of gain from the card's centre to its edge
    glare: float  # level added at the centre of a highlight
    defocus: Range  # standard deviation
    motion: float  # length of the smear along the belt
    noise: Range  # standard deviation, in levels
    jpeg: Range | None  # quality


CONDITIONS = {
    "ordinary": Conditions(
        weight=1,
        density=(0.92, 1.0),
        angle_deg=3,
        shift=0.05,
        scale=0.02,
        perspective=0,
        gain=(0.88, 1.08),
        shading=0.06,
        glare=0,
        defocus=(0.02, 0.05),
        motion=0.05,
        noise=(1.5, 4),
        jpeg=None,
    ),
    "hard": Conditions(
        weight=2,
        density=(0.9, 1.0),
        angle_deg=8,
        shift=0.10,
        scale=0.03,
        perspective=0.02,
        gain=(0.65, 1.1),
        shading=0.2,
        glare=80,
        defocus=(0.03, 0.065),
        motion=0.2,
        noise=(5.5, 8.5),
        jpeg=(55, 90),
    ),
}
