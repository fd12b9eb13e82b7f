import pytest

from calibration import classifiers, ocr


@pytest.fixture
def quickly(monkeypatch):
    """For tests of which scans and prints are used: fewer varied cells, and no picture read twice."""
    monkeypatch.setattr(classifiers, "_CELLS", 3000)
    monkeypatch.setattr("calibration.second_reader.find_boxes", remembered(ocr.find_boxes))
    monkeypatch.setattr(ocr, "read", remembered(ocr.read))
    monkeypatch.setattr("calibration.second_reader.read", ocr.read)


ANSWERS = {}


def remembered(function):
    def answer(frame, what):
        if (key := (hash(frame.tobytes()), repr(what))) not in ANSWERS:
            ANSWERS[key] = function(frame, what)
        return ANSWERS[key]

    return answer
