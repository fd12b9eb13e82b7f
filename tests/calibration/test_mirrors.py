"""Telling a chip from a hologram by when its lines turn from dark to light."""

import numpy as np

from calibration.design.mirrors import _turns_with_brightness

LEVELS = np.r_[np.linspace(-0.56, -0.51, 8), np.linspace(-0.4, 0.2, 12)]
EVERY_OTHER = np.arange(20) % 2 == 0


def test_a_chips_lines_may_go_either_way_among_its_darkest_scans():
    assert _turns_with_brightness(EVERY_OTHER & (LEVELS < -0.5), LEVELS)
    assert _turns_with_brightness(LEVELS > -0.2, LEVELS)


def test_a_holograms_lines_go_either_way_at_any_brightness():
    assert not _turns_with_brightness(EVERY_OTHER, LEVELS)
