from inspector.line.station.drift import Drift
from inspector.protocol.verdict import Verdict


def watch(*runs):
    drift = Drift()
    for count, changes in runs:
        measures = {"focus": 1, "contrast": 1, "glare": 0, "quality": 0.75} | changes
        for _ in range(count):
            drift.add(Verdict(seq=1, verdict="pass", reason="ok", **measures))
    return drift.warnings(tolerance=(1.2, 2.5))


def test_a_lasting_change_is_a_warning_and_a_few_bad_cards_are_not():
    assert watch((30, {}), (5, {"focus": 0.3, "quality": 0.1})) == []
    (warning,) = watch((30, {}), (15, {"focus": 0.6}))
    assert "losing focus (60%" in warning


def test_print_that_nears_the_tolerance_of_its_place_is_a_warning():
    assert watch((30, {"offset_mm": 0.6, "angle_deg": 1}), (5, {"offset_mm": 3})) == []
    (warning,) = watch((30, {"offset_mm": 1.0, "angle_deg": 1}))
    assert "off its place (1.0 mm; 1.2 fails)" in warning


def test_a_new_model_starts_afresh():
    assert watch((30, {"contrast": 0.5}), (1, {"model": "new"})) == []
