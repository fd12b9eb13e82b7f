"""The print check and grading on drawn strips, whose one defect is known."""

import numpy as np
import pytest
from scipy import ndimage

from inspector.vision.finding.detection import Detection
from inspector.vision.grading.grade import examine, explain, grade
from inspector.vision.grading.measures import CONFIDENCE, DAMAGE, MEASURES, QUALITY, ROW, WHOLE, Limits
from inspector.vision.grading.print_check import measure_print
from inspector.vision.reading.levels import fit_levels
from tests.vision.drawn_strips import CLASSES, GLYPHS, LAYOUT, LIMITS, PRINT, columns_of, drawing, strip_of

AT = 9
IDEALS = np.float32([[measure.ideal] * len(CLASSES) for measure in MEASURES.values()])
FITS = np.ones(len(CLASSES), np.float32)
GRADED = [name for name, measure in MEASURES.items() if measure.does & (CONFIDENCE | QUALITY)]


def measured(strip):
    """Every class has one rival and one blot, with more ink in the middle, and a void at the top."""
    middle = np.pad(np.ones((8, 3), np.float32), ((0, 0), (6, 7))).ravel()
    top = np.pad(np.ones((8, 4), np.float32), ((0, 0), (3, 9))).ravel()
    more, less = np.tile(middle / 3, (10, 1, 1)), np.tile(-top / 3, (10, 1, 1))
    glyphs = GLYPHS._replace(rivals=more, blots=more, voids=less)
    return measure_print(fit_levels(strip, CLASSES, LAYOUT, glyphs), CLASSES, LAYOUT, glyphs, LIMITS)


def changed(rows, change, columns=None):
    ink = drawing()
    part = ink[columns or columns_of(AT), rows]
    part[:] = change(part)
    return strip_of(ink)


def another_character():
    classes = CLASSES.copy()
    classes[AT] = (classes[AT] + 1) % 10
    return strip_of(drawing(classes))


def test_a_perfect_print_measures_as_perfect():
    print_ = measured(strip_of(drawing()))
    assert np.allclose(print_.values, IDEALS, atol=0.02)
    assert np.allclose([print_.focus, print_.density.depth, print_.density.contrast], 1, atol=0.01)


def dragged():
    ink = drawing()
    wet = np.zeros_like(ink)
    wet[columns_of(AT)] = ink[columns_of(AT)]
    ink += 0.7 * ndimage.uniform_filter1d(wet, 5, axis=0, origin=2)
    return strip_of(np.minimum(ink, 1))


DEFECTS = {
    "hidden": lambda: strip_of(drawing(), -320),
    "faintest": lambda: strip_of(0.6 * drawing()),
    "heaviest": lambda: strip_of(1.5 * drawing()),
    "smear": lambda: strip_of(np.maximum(drawing(), 0.7 * np.roll(drawing(), 2, axis=0))),
    "ghost": lambda: strip_of(np.maximum(drawing(), 0.8 * np.roll(drawing(), 3, axis=0))),
    "streak": lambda: changed(slice(7, 9), np.zeros_like, slice(None)),
    "added": lambda: changed(slice(6, 9), np.ones_like),
    "blot": lambda: changed(slice(6, 9), np.ones_like),
    "darker": lambda: changed(slice(None), lambda ink: 1.5 * ink),
    "smudge": lambda: changed(slice(None), lambda ink: np.maximum(ink, 0.5)),
    "dragged": dragged,
    "lost": lambda: changed(slice(0, 7), np.zeros_like),
    "void": lambda: changed(slice(0, 7), np.zeros_like),
    "paler": lambda: changed(slice(None), lambda ink: 0.55 * ink),
    "doubt": another_character,
    "untaught": lambda: changed(slice(6, 9), np.ones_like),
    "misshapen": lambda: changed(slice(5, 10), lambda ink: ink + 0.25 * (-1) ** np.arange(5)),
    "stray": lambda: changed(slice(4, 12), np.ones_like, slice(4, 6)),
}


@pytest.mark.parametrize("name", GRADED)
def test_each_measure_catches_its_defect_where_it_is(name):
    values, measure = measured(DEFECTS[name]()).values[getattr(ROW, name)], MEASURES[name]
    beyond = (values - measure.ideal) / (getattr(LIMITS, name) - measure.ideal) > 1
    if measure.does & WHOLE or name == "hidden":
        assert beyond.all()
    elif name == "dragged":  # its neighbours see a part of it
        assert (values.argmax(), beyond[AT], beyond[: AT - 1].any()) == (AT, True, False)
    else:
        assert np.flatnonzero(beyond).tolist() == [0 if name == "stray" else AT]


def test_known_changes_give_their_sizes():
    assert measured(strip_of(0.6 * drawing())).values[ROW.faintest, 0] == pytest.approx(0.6, abs=0.01)
    assert measured(another_character()).values[ROW.doubt, AT] == pytest.approx(1, abs=0.15)
    dim = measured(strip_of(drawing()) / np.float32(2)).density
    assert (dim.depth, dim.contrast) == pytest.approx((0.5, 1), abs=0.01)


def at_share_of_limit(name, share):
    values, row = IDEALS.copy(), getattr(ROW, name)
    values[row, AT] += share * (getattr(Limits(), name) - values[row, AT])
    return values


@pytest.mark.parametrize("name", GRADED)
def test_a_measure_fails_its_character_just_beyond_its_limit_with_its_own_message(name):
    scores, faults = grade(at_share_of_limit(name, 0.99), FITS, Limits())
    assert (scores.min(), explain(faults)) == (pytest.approx(0.505, abs=0.001), ("ok", ""))
    scores, faults = grade(at_share_of_limit(name, 1.01), FITS, Limits())
    lowered = [[kind, AT] for kind, bit in enumerate((CONFIDENCE, QUALITY)) if MEASURES[name].does & bit]
    assert np.argwhere(scores < 0.5).tolist() == lowered
    assert explain(faults)[1] == MEASURES[name].message


@pytest.mark.parametrize("name", GRADED)
def test_a_measure_that_is_not_a_number_fails(name):
    assert grade(at_share_of_limit(name, np.nan), FITS, Limits())[1]


@pytest.mark.parametrize("name", [name for name in MEASURES if MEASURES[name].does & DAMAGE])
def test_damage_to_a_character_that_fits_no_shape_is_called_unreadable(name):
    assert explain(grade(at_share_of_limit(name, 2), 0 * FITS, Limits())[1])[0] == "unreadable"


def test_two_cells_on_one_character_fail_though_both_read_well():
    poses = np.column_stack([LAYOUT.centres, np.tile([1, 0, 0, 1], (len(CLASSES), 1))]).astype(np.float32)
    found = Detection(poses, poses[:, :2] * 0, strip_of(drawing()), CLASSES, np.ones(len(CLASSES), "f4"), 1.0)
    parts = LAYOUT, GLYPHS, PRINT.classifiers, LIMITS
    assert not examine(found, *parts).faults
    poses[-1] = poses[-2]
    assert np.flatnonzero(examine(found, *parts).scores[0] < 0.5).tolist() == [len(CLASSES) - 1]


def test_the_edge_of_the_card_beside_the_number_is_no_extra_character():
    edge = measured(changed(slice(None), np.ones_like, slice(4, 6)))
    assert edge.values[ROW.stray].max() < LIMITS.stray / 2
