"""A product's exposure, through the real grabber. The stand-in webcam's image shows the exposure in force."""

import multiprocessing
from contextlib import closing

import cv2
import pytest

from inspector.errors import InputError
from inspector.line import grabber
from inspector.line.frames import ADJUSTING, CameraLink
from inspector.protocol.product import Exposure
from tests.cameras.sources import number_of, settings
from tests.cameras.test_webcam import TABLE, Webcam
from tests.support import free_port, wait_for

SETTINGS = settings(**TABLE, exposure_us=500, gain=9)


def run_grabber(endpoint):
    cv2.VideoCapture = lambda _: Webcam()
    grabber.run_grabber(SETTINGS, endpoint)


def test_no_card_keeps_an_image_of_another_exposure_through_changes_refusals_and_restarts(request):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    process = multiprocessing.get_context("spawn").Process(target=run_grabber, args=(endpoint,))
    process.start()
    request.addfinalizer(process.kill)

    def until(condition):
        return wait_for(lambda: link.receive() or condition())

    def shade():
        until(lambda: link.ready and not link._adjustments)
        link.trigger(1)
        return number_of(until(lambda: link.cards).popleft().images[0])

    with closing(CameraLink(endpoint, SETTINGS, None)) as link:
        assert shade() == 5
        link.trigger(2)
        until(lambda: link.cards)
        link.trigger(3)
        link.adjust(Exposure(exposure_us=1200))
        assert [(card.fault, len(card.images)) for card in link.cards] == [(ADJUSTING, 0)] * 2
        link.cards.clear()
        assert shade() == 12
        with pytest.raises(InputError, match="refuses gain = 900"):
            link.adjust(Exposure(exposure_us=2000, gain=900))
        assert shade() == 12  # of a camera that was opened again

    with closing(CameraLink(endpoint, SETTINGS, None)) as link:  # after a kill before the changeover's commit
        assert shade() == 5
