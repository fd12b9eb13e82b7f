import cv2
import numpy as np

from inspector import Inspector
from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from inspector.vision.card.card_reading import CardReading
from inspector.vision.card_picture import labelled
from inspector.vision.drawing import BAD, GOOD
from inspector.vision.result import Result
from inspector.vision.secrecy import Secrecy

CARD = card(Setup())
BLACK = np.zeros_like(CARD.frame)


def drawn(demo_model, wrong_at, secret=False):
    """The picture and result of a card whose second field, higher up, differs in one character."""
    reader = Inspector.load(demo_model)
    (key,) = reader.inspect(CARD.frame).reading.prints
    poses = key.reading.poses - np.array([0, 150, 0, 0, 0, 0], np.float32)
    other = key._replace(field="other", reading=key.reading._replace(poses=poses))
    due = CARD.expected[:wrong_at] + "X" + CARD.expected[wrong_at + 1 :]
    secrecy = Secrecy(frozenset({"other"} if secret else ()))
    record = {"number": CARD.expected, "other": due}
    result = Result(CardReading((key, other)), record, tuple(record), secrecy)
    return labelled(BLACK, result, reader.model), result


def test_a_sound_print_is_green_and_the_character_at_fault_is_tinted_red(demo_model):
    picture, result = drawn(demo_model, 20)
    for name, colour in (("number", GOOD), ("other", BAD)):
        rows = cv2.inRange(picture, colour, colour).nonzero()[0]
        assert abs(rows - result.fields[name].boxes[..., 1].mean()).max() < 50
    x, y = result.fields["other"].boxes.mean(axis=1).round().astype(int).T
    assert np.flatnonzero(picture[y, x, 2] > 50).tolist() == [20]


def test_the_picture_does_not_tell_which_character_of_a_secret_differs(demo_model):
    one, other = (drawn(demo_model, wrong_at, secret=True)[0] for wrong_at in (3, 20))
    assert (one == BAD).all(axis=2).any()
    assert (one == other).all()
