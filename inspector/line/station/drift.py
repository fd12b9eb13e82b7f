"""Warning of a worsening print or image while cards still pass."""

from collections import deque
from statistics import median

from inspector.protocol.verdict import Verdict

_CARDS = 25  # the median of so many ignores single bad cards, and follows a change within seconds
# measure: the range in which it needs no warning, and what to say outside it
_LIMITS = {
    "focus": (0.7, float("inf"), "The image is losing focus ({:.0%} of the scans'); check the lens."),
    "contrast": (0.65, float("inf"), "Contrast is falling ({:.0%} of the scans'); check ribbon and light."),
    "glare": (0.0, 0.1, "Glare covers {:.0%} of the number; check the light and the exposure."),
    "quality": (0.55, 1.0, "Print quality is near the limit ({:.2f}; under 0.5 fails); check the printer."),
}
_PLACES = {
    "offset_mm": "Print is moving off its place ({:.1f} mm; {:.1f} fails); check the printer and the feed.",
    "angle_deg": "Print is turning askew ({:.1f}°; {:.1f}° fails); check the printer and the feed.",
}
_NEAR_TOLERANCE = 0.75


def warnings_about(measures: dict[str, float]) -> list[str]:
    """A sentence for each of these measures that is out of its range."""
    return [
        words.format(measures[name])
        for name, (low, high, words) in _LIMITS.items()
        if name in measures and not low <= measures[name] <= high
    ]


class Drift:
    def __init__(self) -> None:
        self._recent: deque[Verdict] = deque(maxlen=_CARDS)

    def add(self, verdict: Verdict) -> None:
        if self._recent and self._recent[-1].model != verdict.model:
            self._recent.clear()  # the measures are relative to a model's scans
        if verdict.quality is not None:
            self._recent.append(verdict)

    def warnings(self, tolerance: tuple[float, float] | None = None) -> list[str]:
        """`tolerance` is the model's for places, in millimetres and degrees."""
        if len(self._recent) < _CARDS:
            return []
        warnings = warnings_about({name: self._median(name) for name in _LIMITS})
        for (name, words), limit in zip(_PLACES.items(), tolerance or (), strict=False):
            if (usual := self._median(name)) > _NEAR_TOLERANCE * limit:
                warnings.append(words.format(usual, limit))
        return warnings

    def _median(self, name: str) -> float:
        return median(getattr(card, name) or 0.0 for card in self._recent)
